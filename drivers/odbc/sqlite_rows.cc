// sqlite_rows.cc: copies each row from SQLite's trace hook, and reads the copies back.
#include "drivers/odbc/sqlite_rows.h"

#include <array>
#include <bit>
#include <cstring>
#include <new>

#include "drivers/common/buffers.h"
#include "drivers/common/failure.h"
#include "drivers/odbc/sqlite_database.h"

namespace lumapool::drivers::odbc {
namespace {

constexpr std::size_t cell_head = 1 + sizeof(std::int64_t);

// From sqlite3.h.
constexpr unsigned trace_row = 4;
enum SqliteType : std::uint8_t { integer = 1, real, text, blob, null };

}  // namespace

SqliteRows::Recording::Recording(SqliteRows& rows, void* database, std::string_view sql)
    : database_(database) {
  rows.sql_ = sql;
  rows.statement_ = nullptr;
  rows.bytes_.clear();
  rows.rows_ = rows.position_ = 0;
  rows.is_whole_ = true;
  const auto on_row = [](unsigned /*event*/, void* self, void* statement, void* /*unused*/) {
    static_cast<SqliteRows*>(self)->record(statement);
    return 0;
  };
  sqlite_calls().trace_v2(database_, trace_row, on_row, &rows);
}

SqliteRows::Recording::~Recording() { sqlite_calls().trace_v2(database_, 0, nullptr, nullptr); }

void SqliteRows::record(void* statement) noexcept {
  const SqliteCalls& sqlite = sqlite_calls();
  if (statement != statement_) {
    // The hook also hears the queries that read the schema, and those of virtual tables.
    const char* sql = sqlite.sql(statement);
    if (sql == nullptr || sql != sql_) return;
    statement_ = statement;
  }
  try {
    row_.resize(sqlite.column_count(statement));
    for (int column = 0; column < std::ssize(row_); ++column) {
      append(sqlite.column_value(statement, column));
    }
    ++rows_;
  } catch (const std::bad_alloc&) {
    is_whole_ = false;
  }
}

void SqliteRows::append(void* value) {
  const SqliteCalls& sqlite = sqlite_calls();
  const int type = sqlite.value_type(value);
  const bool has_data = type == text || type == blob;
  std::int64_t number = 0;
  if (type == integer) number = sqlite.value_int64(value);
  if (type == real) number = std::bit_cast<std::int64_t>(sqlite.value_double(value));
  if (has_data) number = sqlite.value_bytes(value);  // This makes text UTF-8.

  std::array<char, cell_head> head{static_cast<char>(type)};
  std::memcpy(&head[1], &number, sizeof number);
  bytes_.append(head.data(), head.size());
  if (!has_data || number == 0) return;
  const char* data = sqlite.value_blob(value);
  if (data == nullptr) throw std::bad_alloc();
  bytes_.append(data, number);
}

void SqliteRows::start_reading(std::size_t count) {
  if (!is_whole_ || rows_ < count) {
    throw Failure(LUMAPOOL_ERROR_CONVERSION, "the result's rows could not be copied from SQLite");
  }
  while (rows_ > count) next();
}

const lumapool_value* SqliteRows::next() {
  constexpr std::array types{LUMAPOOL_INTEGER, LUMAPOOL_REAL, LUMAPOOL_TEXT, LUMAPOOL_BLOB,
                             LUMAPOOL_NULL};
  if (rows_ == 0) return nullptr;
  --rows_;
  for (lumapool_value& cell : row_) {
    const char* head = &bytes_[position_];
    cell.type = types.at(*head - integer);
    std::memcpy(&cell.integer, head + 1, sizeof cell.integer);
    cell.data = head + cell_head;
    cell.size = *head == text || *head == blob ? cell.integer : 0;
    position_ += cell_head + cell.size;
  }
  return row_.data();
}

void SqliteRows::release_large_buffer() {
  rows_ = 0;
  release_if_large(bytes_);
}

}  // namespace lumapool::drivers::odbc
