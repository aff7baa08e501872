// row_reader.cc: decodes booleans, integers, doubles and blobs. All else stays text.
#include "drivers/postgres/row_reader.h"

#include <charconv>
#include <cstring>
#include <new>
#include <string_view>

#include "drivers/postgres/parameters.h"

namespace lumapool::drivers::postgres {
namespace {

bool is_integer(Oid type) { return type == oid::int4 || type == oid::int8 || type == oid::int2; }

void decode_binary(Oid type, lumapool_value& cell) {
  cell.type = type == oid::bytea ? LUMAPOOL_BLOB : LUMAPOOL_TEXT;
  if (!is_integer(type)) return;
  cell.type = LUMAPOOL_INTEGER;
  cell.integer = (*cell.data & 0x80) != 0 ? -1 : 0;
  for (const unsigned char byte : std::string_view(cell.data, cell.size)) {
    cell.integer = (cell.integer << 8) | byte;
  }
}

}  // namespace

bool RowReader::prefers_binary(const PGresult* description) {
  bool has_blob = false;
  for (int column = 0; column < PQnfields(description); ++column) {
    const Oid type = PQftype(description, column);
    has_blob |= type == oid::bytea;
    if (type != oid::bytea && !is_text(type) && !is_integer(type)) {
      return false;
    }
  }
  return has_blob;
}

void RowReader::describe(const PGresult* result, lumapool_result& description) {
  is_binary_ = PQbinaryTuples(result) != 0;
  const int count = PQnfields(result);
  names_.resize(count);
  types_.resize(count);
  cells_.resize(count);
  for (int column = 0; column < count; ++column) {
    const char* name = PQfname(result, column);
    names_[column] = {name, std::strlen(name)};
    types_[column] = PQftype(result, column);
  }
  description.column_count = count;
  description.column_names = names_.data();
}

const lumapool_value* RowReader::read(const PGresult* result, int row) {
  blobs_.clear();
  for (int column = 0; lumapool_value & cell : cells_) {
    cell.data = PQgetvalue(result, row, column);
    cell.size = PQgetlength(result, row, column);
    if (cell.size == 0 && PQgetisnull(result, row, column) != 0) {
      cell.type = LUMAPOOL_NULL;
    } else if (is_binary_) {
      decode_binary(types_[column], cell);
    } else {
      decode(types_[column], cell);
    }
    ++column;
  }
  return cells_.data();
}

void RowReader::decode(Oid type, lumapool_value& cell) {
  const char* const end = cell.data + cell.size;
  cell.type = LUMAPOOL_TEXT;
  if (is_integer(type)) {
    if (std::from_chars(cell.data, end, cell.integer).ec == std::errc()) {
      cell.type = LUMAPOOL_INTEGER;
    }
  } else if (type == oid::float8) {
    if (std::from_chars(cell.data, end, cell.real).ec == std::errc()) cell.type = LUMAPOOL_REAL;
  } else if (type == oid::boolean) {
    cell.type = LUMAPOOL_BOOL;
    cell.integer = *cell.data == 't' ? 1 : 0;
  } else if (type == oid::bytea) {
    const auto* escaped = reinterpret_cast<const unsigned char*>(cell.data);
    const auto& blob = blobs_.emplace_back(PQunescapeBytea(escaped, &cell.size), &PQfreemem);
    if (!blob) throw std::bad_alloc();
    cell.type = LUMAPOOL_BLOB;
    cell.data = reinterpret_cast<const char*>(blob.get());
  }
}

}  // namespace lumapool::drivers::postgres
