// sqlite_sql.h: SQL that gets exact values through SQLite's ODBC driver.
//
// That driver turns every cell into a C string: a double keeps 15 digits, text ends at a NUL, and a
// blob looks like the text X'00'. So a query is wrapped in one that spells out each value exactly,
// behind a letter for its type.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "drivers/common/sql_shape.h"
#include "lumapool/driver.h"

namespace lumapool::drivers::odbc {

// The statement in a form that the driver's own parser does not misread.
std::string sqlite_statement(const SqlShape& shape);

std::string sqlite_tagged_query(const std::string& query, std::size_t column_count);

// Decodes a cell of that query in place.
lumapool_value untagged(std::span<char> text);

}  // namespace lumapool::drivers::odbc
