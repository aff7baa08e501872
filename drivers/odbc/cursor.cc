// cursor.cc: reads cells with SQLGetData, wherever a bound buffer could cut a long value.
#include "drivers/odbc/cursor.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "drivers/common/buffers.h"
#include "drivers/odbc/postgres_dates.h"
#include "drivers/odbc/sqlite_sql.h"
#include "drivers/odbc/utf16.h"

namespace lumapool::drivers::odbc {
namespace {

constexpr std::size_t least_buffer = 256;
constexpr SQLSMALLINT longest_name = 512;
constexpr std::size_t wide_row = 8;

// Whether a bound buffer gets the same characters as SQLGetData would give.
bool is_plain_text(SQLSMALLINT sql_type) {
  constexpr std::array types{SQL_CHAR,     SQL_VARCHAR,      SQL_LONGVARCHAR, SQL_WCHAR,
                             SQL_WVARCHAR, SQL_WLONGVARCHAR, SQL_TINYINT,     SQL_SMALLINT,
                             SQL_INTEGER,  SQL_BIGINT,       SQL_DECIMAL,     SQL_NUMERIC};
  return std::ranges::find(types, sql_type) != types.end();
}

// Returns the column's SQL type.
SQLSMALLINT describe_column(const Handle& handle, SQLUSMALLINT number, std::string& name) {
  std::array<SQLWCHAR, longest_name> text;
  char* bytes = reinterpret_cast<char*>(text.data());
  SQLSMALLINT size = 0;
  SQLSMALLINT type = 0;
  if (handle.link().has_wide_calls()) {
    handle.check(SQLDescribeColW(handle.get(), number, text.data(), longest_name, &size, &type,
                                 nullptr, nullptr, nullptr));
    name = to_utf8({bytes, std::min<SQLSMALLINT>(size, longest_name - 1) * sizeof(SQLWCHAR)});
  } else {
    handle.check(SQLDescribeCol(handle.get(), number, reinterpret_cast<SQLCHAR*>(bytes),
                                sizeof text, &size, &type, nullptr, nullptr, nullptr));
    name.assign(bytes, std::min<std::size_t>(size, sizeof text - 1));
  }
  // Version 2 of ODBC, which Qt asks for, has other numbers for these.
  if (type == SQL_DATE) return SQL_TYPE_DATE;
  return type == SQL_TIMESTAMP ? SQLSMALLINT{SQL_TYPE_TIMESTAMP} : type;
}

// Returns the value's size in `buffer`, or nothing for NULL. A driver gives a long value in parts,
// each with a terminator, and may not know how much is left.
std::optional<std::size_t> read_whole(const Handle& handle, SQLUSMALLINT number, SQLSMALLINT c_type,
                                      std::string& buffer) {
  const std::size_t terminator =
      c_type == SQL_C_BINARY ? 0 : (c_type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 1);
  if (buffer.size() < least_buffer) buffer.resize(least_buffer);
  for (std::size_t size = 0;;) {
    const std::size_t room = (buffer.size() - size) & ~std::size_t{1};
    SQLLEN left = 0;
    if (!handle.check(SQLGetData(handle.get(), number, c_type, &buffer[size],
                                 static_cast<SQLLEN>(room), &left))) {
      return size;
    }
    if (left == SQL_NULL_DATA) return std::nullopt;
    if (left != SQL_NO_TOTAL && left + terminator <= room) return size + left;
    buffer.resize(left == SQL_NO_TOTAL ? 2 * buffer.size() : size + left + (2 * sizeof(SQLWCHAR)));
    size += room - terminator;
  }
}

template <typename Number>
bool read_number(const Handle& handle, SQLUSMALLINT number, SQLSMALLINT c_type, Number& value) {
  SQLLEN size = 0;
  handle.check(SQLGetData(handle.get(), number, c_type, &value, sizeof value, &size));
  return size != SQL_NULL_DATA;
}

// One that does not fit, such as a large BIGINT UNSIGNED, stays text.
void parse_integer(lumapool_value& cell) {
  const auto [end, error] = std::from_chars(cell.data, cell.data + cell.size, cell.integer);
  if (error == std::errc() && end == cell.data + cell.size) cell.type = LUMAPOOL_INTEGER;
}

}  // namespace

Cursor::Reading Cursor::reading_of(SQLSMALLINT sql_type, const Link& link) {
  if (sql_type == SQL_BINARY || sql_type == SQL_VARBINARY || sql_type == SQL_LONGVARBINARY) {
    return Reading::blob;
  }
  const Reading text = link.is_wide() ? Reading::wide_text : Reading::text;
  if (link.backend() == Backend::sqlite) return text;  // A column there holds values of any type.
  switch (sql_type) {
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
      return Reading::integer;
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      return Reading::decimal;
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
      return Reading::real;
    case SQL_BIT:
      return Reading::bit;
    case SQL_GUID:
      return Reading::uuid;
    default:
      return text;
  }
}

void Cursor::describe(const Handle& handle, lumapool_result& result) {
  SQLSMALLINT count = 0;
  handle.check(SQLNumResultCols(handle.get(), &count));
  // A handle keeps its bindings from one result to the next.
  bool bindings_fit = described_serial_ == handle.serial() && std::ssize(columns_) == count;
  described_serial_ = 0;  // If it throws.
  columns_.resize(count);
  names_.resize(count);
  row_.resize(count);
  for (SQLUSMALLINT index = 0; Column & column : columns_) {
    const SQLSMALLINT sql_type = describe_column(handle, index + 1, column.name);
    bindings_fit &= column.sql_type == sql_type;
    column.sql_type = sql_type;
    column.reading = reading_of(column.sql_type, handle.link());
    names_[index++] = {column.name.data(), column.name.size()};
  }
  const Make make = handle.link().make();
  if (!bindings_fit && (make == Make::mariadb || make == Make::psqlodbc)) bind_columns(handle);
  described_serial_ = handle.serial();
  const bool has_dates = has_column_of(SQL_TYPE_DATE) || has_column_of(SQL_TYPE_TIMESTAMP);
  psqlodbc_statement_ = has_dates ? statement_of_known_psqlodbc(handle) : nullptr;
  describe_again(result);
}

// Each SQLGetData takes unixODBC's locks and, in MariaDB's driver, time in proportion to the number
// of columns.
void Cursor::bind_columns(const Handle& handle) {
  ever_bound_ |= columns_.size() >= wide_row;
  if (!ever_bound_) return;
  handle.check(SQLFreeStmt(handle.get(), SQL_UNBIND));
  for (SQLUSMALLINT number = 0; Column & column : columns_) {
    ++number;
    const bool binds = columns_.size() >= wide_row && column.reading != Reading::wide_text &&
                       is_plain_text(column.sql_type);
    column.bound.resize(binds ? least_buffer : 0);
    if (!binds) continue;
    handle.check(SQLBindCol(handle.get(), number, SQL_C_CHAR, column.bound.data(), least_buffer,
                            &column.bound_size));
  }
}

void Cursor::describe_again(lumapool_result& result) const {
  result.column_count = names_.size();
  result.column_names = names_.data();
}

bool Cursor::has_column_of(SQLSMALLINT sql_type) const {
  return std::ranges::find(columns_, sql_type, &Column::sql_type) != columns_.end();
}

void Cursor::expect_tagged_cells() {
  for (Column& column : columns_) column.reading = Reading::tagged;
}

const lumapool_value* Cursor::fetch(const Handle& handle) {
  if (columns_.empty() || !handle.check(SQLFetch(handle.get()))) return nullptr;
  for (std::size_t index = 0; Column & column : columns_) {
    lumapool_value& cell = row_[index];
    if (column.reading == Reading::text && column.has_bound_value()) {
      cell.type = LUMAPOOL_TEXT;
      cell.data = column.bound.data();
      cell.size = column.bound_size;
    } else {
      read_cell(handle, index + 1, column, cell);
      if (psqlodbc_statement_ != nullptr && cell.type != LUMAPOOL_NULL &&
          (column.sql_type == SQL_TYPE_DATE || column.sql_type == SQL_TYPE_TIMESTAMP)) {
        restore_unusual_date(psqlodbc_statement_, index, cell);
      }
    }
    ++index;
  }
  return row_.data();
}

void Cursor::read_cell(const Handle& handle, SQLUSMALLINT number, Column& column,
                       lumapool_value& cell) {
  const Reading reading = column.reading;
  cell = {};
  if (reading == Reading::real) {
    if (read_number(handle, number, SQL_C_DOUBLE, cell.real)) cell.type = LUMAPOOL_REAL;
    return;
  }
  if (reading == Reading::bit) {
    SQLCHAR bit = 0;
    if (read_number(handle, number, SQL_C_BIT, bit)) cell.type = LUMAPOOL_BOOL;
    cell.integer = bit;
    return;
  }

  const std::optional<std::span<char>> bytes = read_bytes(handle, number, column);
  if (!bytes) return;
  cell.type = reading == Reading::blob ? LUMAPOOL_BLOB : LUMAPOOL_TEXT;
  cell.data = bytes->data();
  cell.size = bytes->size();
  if (reading == Reading::integer) parse_integer(cell);
  // Some drivers write the locale's decimal point.
  if (reading == Reading::decimal) std::ranges::replace(*bytes, ',', '.');
  if (reading == Reading::tagged) cell = untagged(*bytes);
  if (reading == Reading::uuid) {  // In lower case, as servers and the other plugins spell it.
    for (char& c : *bytes) c |= c >= 'A' && c <= 'F' ? 0x20 : 0;
  }
}

std::optional<std::span<char>> Cursor::read_bytes(const Handle& handle, SQLUSMALLINT number,
                                                  Column& column) {
  if (column.has_bound_value()) return std::span(column.bound).first(column.bound_size);
  if (!column.bound.empty() && column.bound_size == SQL_NULL_DATA) return std::nullopt;
  SQLSMALLINT c_type = SQL_C_CHAR;
  if (column.reading == Reading::blob) c_type = SQL_C_BINARY;
  if (column.reading == Reading::wide_text) c_type = SQL_C_WCHAR;
  std::string& buffer = column.buffer;
  // psqlODBC copies a value that does not fit byte by byte, so room is made for one like the last.
  if (buffer.size() <= column.last_size) buffer.resize(column.last_size + sizeof(SQLWCHAR));
  const std::optional<std::size_t> size = read_whole(handle, number, c_type, buffer);
  column.last_size = size.value_or(0);
  if (!size) return std::nullopt;
  if (c_type == SQL_C_WCHAR) return buffer = to_utf8({buffer.data(), *size});
  return std::span(buffer).first(*size);
}

void Cursor::release_large_buffers() {
  for (Column& column : columns_) release_if_large(column.buffer);
}

std::vector<std::string> first_row(Link& link, const std::string& sql) {
  Handle handle(link);
  handle.execute(sql);
  Cursor cursor;
  lumapool_result result{};
  cursor.describe(handle, result);
  while (result.column_count == 0 && handle.next_result()) cursor.describe(handle, result);
  std::vector<std::string> texts;
  if (result.column_count == 0) return texts;
  if (const lumapool_value* row = cursor.fetch(handle)) {
    for (const lumapool_value& cell : std::span(row, result.column_count)) {
      texts.push_back(cell.data != nullptr || cell.type == LUMAPOOL_NULL
                          ? std::string(std::string_view(cell.data, cell.size))
                          : std::to_string(cell.integer));
    }
  }
  while (handle.next_result()) {
  }
  return texts;
}

}  // namespace lumapool::drivers::odbc
