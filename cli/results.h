// results.h: the two ways to print the result that a Rows stands on. Both stream.
#pragma once

#include <fmt/format.h>
#include <lumapool/rows.h>

#include <string>

namespace lumapool::cli {

void print_table(Rows& rows);
void print_json(Rows& rows);
// For SQL that gave no result.
void print_json_of_changes(std::int64_t rows_changed);

inline std::string hex_of(const Row& row, std::size_t column) {
  return fmt::format("{:02x}", fmt::join(row.get<std::vector<unsigned char>>(column), ""));
}

}  // namespace lumapool::cli
