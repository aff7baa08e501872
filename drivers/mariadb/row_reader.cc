// row_reader.cc: maps MySQL's column types to cells, and grows buffers to fit long values.
#include "drivers/mariadb/row_reader.h"

#include <algorithm>
#include <cstring>

#include "drivers/common/buffers.h"
#include "drivers/mariadb/client.h"

namespace lumapool::drivers::mariadb {
namespace {

constexpr std::size_t least_buffer = 128;
constexpr unsigned int binary_charset = 63;

lumapool_type cell_type(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
      return LUMAPOOL_INTEGER;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return LUMAPOOL_REAL;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_JSON:
      return LUMAPOOL_TEXT;
    default:
      return field.charsetnr == binary_charset ? LUMAPOOL_BLOB : LUMAPOOL_TEXT;
  }
}

// Whether a prepared statement's row holds the value as a length and its bytes. The types from JSON
// up are decimals, enums, sets, blobs, strings and geometry.
bool comes_as_bytes(const MYSQL_FIELD& field) {
  return field.type >= MYSQL_TYPE_JSON || field.type == MYSQL_TYPE_VARCHAR;
}

// Connector/C does not copy a dummy's value, but notes where in the packet its length starts. It
// sets a dummy's is_null and never clears it.
void read_in_place(const MYSQL_BIND& dummy, lumapool_value& cell) {
  unsigned char* position = dummy.u.row_ptr;
  if (position == nullptr) {
    cell.type = LUMAPOOL_NULL;
    return;
  }
  cell.size = mysql_net_field_length(&position);
  cell.data = reinterpret_cast<const char*>(position);
}

}  // namespace

void RowReader::start(MYSQL_STMT* statement, lumapool_result& result) {
  describe({mariadb_stmt_fetch_fields(statement), mysql_stmt_field_count(statement)}, result);
  bind(statement);
}

void RowReader::start(MYSQL_RES* rows, lumapool_result& result) {
  describe({mysql_fetch_fields(rows), mysql_num_fields(rows)}, result);
}

void RowReader::describe(std::span<const MYSQL_FIELD> fields, lumapool_result& result) {
  columns_.resize(fields.size());
  names_.resize(fields.size());
  row_.resize(fields.size());
  for (std::size_t index = 0; const MYSQL_FIELD& field : fields) {
    Column& column = columns_[index];
    column.type = cell_type(field);
    column.is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
    // An expression of type BIT comes as digits, and only this flag tells it from a column.
    column.is_bits = field.type == MYSQL_TYPE_BIT && (field.flags & BINARY_FLAG) == 0;
    if (field.type == MYSQL_TYPE_BIT && !column.is_bits) column.type = LUMAPOOL_TEXT;
    column.is_read_in_place = comes_as_bytes(field) && is_connector_c();
    if (column.buffer.empty()) column.buffer.resize(least_buffer);
    names_[index++] = {field.name, std::strlen(field.name)};
  }
  result.column_count = names_.size();
  result.column_names = names_.data();
}

void RowReader::bind(MYSQL_STMT* statement) {
  binds_.assign(columns_.size(), {});
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    MYSQL_BIND& bind = binds_[index];
    row_[index].data = column.buffer.data();
    bind.is_null = &column.is_null;
    bind.length = &row_[index].size;
    if (column.type == LUMAPOOL_INTEGER) {
      bind.buffer_type = MYSQL_TYPE_LONGLONG;
      bind.buffer = &row_[index].integer;
      bind.is_unsigned = column.is_unsigned ? 1 : 0;
    } else if (column.type == LUMAPOOL_REAL) {
      bind.buffer_type = MYSQL_TYPE_DOUBLE;
      bind.buffer = &row_[index].real;
    } else {
      bind.buffer_type = MYSQL_TYPE_STRING;
      bind.buffer = column.buffer.data();
      bind.buffer_length = column.buffer.size();
      if (column.is_read_in_place) bind.flags = MADB_BIND_DUMMY;
    }
  }
  if (mysql_stmt_bind_result(statement, binds_.data()) != 0) throw last_failure(statement);
  is_bound_ = true;
}

const lumapool_value* RowReader::fetch(MYSQL_STMT* statement) {
  if (!is_bound_) bind(statement);
  const int status = mysql_stmt_fetch(statement);
  if (status == MYSQL_NO_DATA) return nullptr;
  if (status != 0 && status != MYSQL_DATA_TRUNCATED) throw last_failure(statement);
  lumapool_value* cell = row_.data();
  for (Column& column : columns_) {
    cell->type = column.type;
    if (column.is_read_in_place) {
      read_in_place(statement->bind[cell - row_.data()], *cell);
    } else if (column.is_null != 0) {
      cell->type = LUMAPOOL_NULL;
    } else if (cell->size > column.buffer.size()) {
      fetch_long_value(statement, static_cast<unsigned int>(cell - row_.data()));
    } else if (column.is_unsigned || column.is_bits) {
      finish_cell(cell - row_.data());
    }
    ++cell;
  }
  return row_.data();
}

void RowReader::fetch_long_value(MYSQL_STMT* statement, unsigned int index) {
  Column& column = columns_[index];
  column.buffer.resize(std::max(row_[index].size, 2 * column.buffer.size()));
  row_[index].data = column.buffer.data();
  is_bound_ = false;  // Binding forgets the row, so it waits for the next fetch.
  MYSQL_BIND whole = binds_[index];
  whole.buffer = column.buffer.data();
  whole.buffer_length = column.buffer.size();
  if (mysql_stmt_fetch_column(statement, &whole, index, 0) != 0) throw last_failure(statement);
}

// Bits are a number, and a number beyond a signed integer's range goes as text.
void RowReader::finish_cell(std::size_t index) {
  Column& column = columns_[index];
  lumapool_value& cell = row_[index];
  if (column.is_bits) {
    std::uint64_t bits = 0;
    for (const unsigned char byte : std::span(cell.data, cell.size)) bits = bits << 8 | byte;
    cell.type = LUMAPOOL_INTEGER;
    cell.integer = static_cast<std::int64_t>(bits);
  }
  if (cell.type == LUMAPOOL_INTEGER && cell.integer < 0) {
    cell.type = LUMAPOOL_TEXT;
    cell.data = column.buffer.data();
    cell.size = std::to_string(static_cast<std::uint64_t>(cell.integer))
                    .copy(column.buffer.data(), column.buffer.size());
  }
}

const lumapool_value* RowReader::fetch(MYSQL_RES* rows, MYSQL* connection) {
  MYSQL_ROW texts = mysql_fetch_row(rows);
  if (texts == nullptr && mysql_errno(connection) != 0) throw last_failure(connection);
  if (texts == nullptr) return nullptr;
  const unsigned long* lengths = mysql_fetch_lengths(rows);
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    lumapool_value& cell = row_[index];
    cell.type = columns_[index].type == LUMAPOOL_BLOB ? LUMAPOOL_BLOB : LUMAPOOL_TEXT;
    cell.data = texts[index];
    cell.size = lengths[index];
    if (cell.data == nullptr) {
      cell.type = LUMAPOOL_NULL;
    } else if (columns_[index].is_bits) {
      finish_cell(index);
    }
  }
  return row_.data();
}

void RowReader::release_large_buffers() {
  for (Column& column : columns_) release_if_large(column.buffer);
}

}  // namespace lumapool::drivers::mariadb
