// cursor.h: reads a result's columns and rows, with values of any length.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drivers/odbc/handle.h"

namespace lumapool::drivers::odbc {

class Cursor {
 public:
  // Starts on the handle's current result.
  void describe(const Handle& handle, lumapool_result& result);
  // For a result that is known to have the same columns as the last.
  void describe_again(lumapool_result& result) const;
  [[nodiscard]] bool has_column_of(SQLSMALLINT sql_type) const;
  // The rows will come from sqlite_tagged_query(), under the names already described.
  void expect_tagged_cells();
  // Null at the end.
  const lumapool_value* fetch(const Handle& handle);
  void release_large_buffers();

 private:
  enum class Reading : std::uint8_t {
    text,
    wide_text,
    blob,
    integer,
    decimal,
    real,
    bit,
    uuid,
    tagged
  };
  struct Column {
    std::string name;
    SQLSMALLINT sql_type = 0;
    Reading reading = Reading::text;
    std::string buffer;
    std::size_t last_size = 0;
    // Where SQLFetch puts a short value, if the column is bound.
    std::vector<char> bound;
    SQLLEN bound_size = 0;

    [[nodiscard]] bool has_bound_value() const {
      return bound_size >= 0 && bound_size < std::ssize(bound);
    }
  };

  void bind_columns(const Handle& handle);
  static Reading reading_of(SQLSMALLINT sql_type, const Link& link);
  static void read_cell(const Handle& handle, SQLUSMALLINT number, Column& column,
                        lumapool_value& cell);
  // Nothing for NULL.
  static std::optional<std::span<char>> read_bytes(const Handle& handle, SQLUSMALLINT number,
                                                   Column& column);

  std::vector<Column> columns_;
  std::vector<lumapool_text> names_;
  std::vector<lumapool_value> row_;
  bool ever_bound_ = false;
  std::uint64_t described_serial_ = 0;        // Of the handle.
  const void* psqlodbc_statement_ = nullptr;  // If the result has dates to restore.
};

// Runs SQL with no parameters to its end, and returns the first row that it yields as text (NULL as
// empty).
std::vector<std::string> first_row(Link& link, const std::string& sql);

}  // namespace lumapool::drivers::odbc
