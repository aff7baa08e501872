// column_index.h: finds a result's columns by name, as quickly in a wide row as in a narrow one.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "core/sql/buffers.h"
#include "lumapool/detail/read.h"

namespace lumapool::detail {

class ColumnIndex {
 public:
  // Case matters only if two names differ in nothing else. Null if none matches, and throws
  // UsageError if several do. `names` must be the same until clear(), which ends the columns too.
  NamedColumn* find(ColumnNames names, std::string_view name);
  void clear() { slots_.clear(); }

 private:
  std::optional<std::size_t> search(ColumnNames names, std::string_view name) const;
  void fill(ColumnNames names);
  [[nodiscard]] std::size_t first_slot(std::string_view name) const;
  [[nodiscard]] std::size_t next_slot(std::size_t slot) const;

  // A hash table of positions, made on first use. Names that differ only in case hash alike.
  std::vector<std::size_t> slots_;
  std::vector<NamedColumn> columns_;
};

}  // namespace lumapool::detail
