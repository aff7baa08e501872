// sqlite_decimal.cc: compares a decimal with the nearest double.
#include "drivers/common/sqlite_decimal.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>

#include "drivers/common/failure.h"

namespace lumapool::drivers {
namespace {

using Double = std::numeric_limits<double>;

double nearest_double(std::string_view decimal) {
  double number = 0;
  const auto parsed = std::from_chars(decimal.begin(), decimal.end(), number);
  const bool is_tiny = decimal.starts_with("0.") || decimal.starts_with("-0.");
  return parsed.ec == std::errc() || is_tiny ? std::abs(number) : Double::infinity();
}

}  // namespace

bool fits_numeric_column(std::string_view decimal) {
  std::int64_t whole = 0;
  const auto parsed = std::from_chars(decimal.begin(), decimal.end(), whole);
  if (parsed.ec == std::errc() && parsed.ptr == decimal.end()) return true;
  const std::size_t first = decimal.find_first_not_of("-0.");
  if (first == std::string_view::npos) return true;
  const std::string_view digits = decimal.substr(first, decimal.find_last_not_of("0.") + 1 - first);
  return std::ssize(digits) - std::ranges::count(digits, '.') <= Double::digits10 &&
         std::isnormal(nearest_double(decimal));
}

bool is_rounding_of(std::string_view decimal, double stored) {
  constexpr double tolerance = 1e-14;  // SQLite's parser may miss the nearest double.
  const double expected = nearest_double(decimal);
  return std::abs(stored) == expected || std::abs(std::abs(stored) / expected - 1) < tolerance;
}

void refuse_rounded_decimal() {
  throw Failure(LUMAPOOL_ERROR_CONVERSION,
                "SQLite would round a decimal parameter to 15 digits in a numeric column; "
                "declare the column TEXT, or pass a double");
}

}  // namespace lumapool::drivers
