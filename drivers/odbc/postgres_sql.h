// postgres_sql.h: SQL that gives PostgreSQL the parameters' types, which psqlODBC does not.
//
// Left to infer a type, the server fixes it for as long as the statement is kept, and converts
// each value to it: a timestamp silently becomes a date.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "drivers/common/sql_shape.h"
#include "drivers/odbc/handle.h"
#include "drivers/odbc/signature.h"

namespace lumapool::drivers::odbc {

// Casts every parameter but text and NULL, which take their type from the statement, as literals
// do.
std::string with_casts(std::string_view sql, const SqlShape& shape,
                       std::span<const std::uint32_t> placeholders, const Signature& signature);

// Whether the server takes each text parameter of a prepared statement as plain text.
bool keeps_text_as_text(const Handle& prepared, const Signature& signature);

// Whether a kept statement may have failed over types that it no longer needs.
bool may_have_outdated_types(const Failure& failure, const Signature& signature,
                             std::span<const lumapool_value> values);

// For INSERT ... VALUES (?, ?) and nothing more: the text before the row.
std::optional<std::string> before_the_only_row(const SqlShape& shape);

// The list of rows that may follow it: (?, ?), (?, ?).
std::string rows_with_casts(std::span<const lumapool_value> values, std::size_t width);

}  // namespace lumapool::drivers::odbc
