// sqlite_decimal.h: what an SQLite column with a numeric type makes of an exact decimal.
#pragma once

#include <string_view>

namespace lumapool::drivers {

// Whether a numeric column holds this decimal's value exactly.
bool fits_numeric_column(std::string_view decimal);

// Whether `stored` is what such a column would round the decimal to.
bool is_rounding_of(std::string_view decimal, double stored);

// Throws the Failure for a write that would round one.
[[noreturn]] void refuse_rounded_decimal();

}  // namespace lumapool::drivers
