// decimal_guard.cc: watches the rows that a write stores, for a decimal that became a double.
#include "drivers/sqlite/decimal_guard.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "drivers/common/failure.h"

namespace lumapool::drivers::sqlite {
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

DecimalGuard::DecimalGuard(Connection& connection, std::vector<std::string_view> decimals)
    : connection_(&connection),
      decimals_(std::move(decimals)),
      in_transaction_(connection.transaction_state() == LUMAPOOL_TRANSACTION_OPEN) {
  connection.run("SAVEPOINT lumapool_decimal");
  sqlite3_preupdate_hook(
      connection.handle(),
      [](void* self, sqlite3*, int action, const char*, const char*, sqlite3_int64, sqlite3_int64) {
        if (action == SQLITE_DELETE) return;
        auto& guard = *static_cast<DecimalGuard*>(self);
        for (const std::string_view decimal : guard.decimals_) {
          guard.rounded_ = guard.rounded_ || guard.new_row_rounds(decimal);
        }
      },
      this);
}

DecimalGuard::~DecimalGuard() {
  sqlite3_preupdate_hook(connection_->handle(), nullptr, nullptr);
  if (kept_) return;
  // This fails only if SQLite has already rolled everything back.
  sqlite3_exec(
      connection_->handle(),
      in_transaction_ ? "ROLLBACK TO lumapool_decimal; RELEASE lumapool_decimal" : "ROLLBACK",
      nullptr, nullptr, nullptr);
}

void DecimalGuard::keep() {
  if (rounded_) {
    throw Failure(LUMAPOOL_ERROR_CONVERSION,
                  "SQLite would round a decimal parameter to 15 digits in a numeric column; "
                  "declare the column TEXT, or pass a double");
  }
  connection_->run("RELEASE lumapool_decimal");
  kept_ = true;
}

bool DecimalGuard::new_row_rounds(std::string_view decimal) const {
  constexpr double tolerance = 1e-14;  // SQLite's parser may miss the nearest double.
  const double expected = nearest_double(decimal);
  bool has_rounded = false;
  for (int column = 0; column < sqlite3_preupdate_count(connection_->handle()); ++column) {
    sqlite3_value* value = nullptr;
    if (sqlite3_preupdate_new(connection_->handle(), column, &value) != SQLITE_OK) continue;
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT) {
      if (decimal == reinterpret_cast<const char*>(sqlite3_value_text(value))) return false;
    } else if (type == SQLITE_FLOAT || type == SQLITE_INTEGER) {
      const double stored = std::abs(sqlite3_value_double(value));
      has_rounded =
          has_rounded || stored == expected || std::abs(stored / expected - 1) < tolerance;
    }
  }
  return has_rounded;
}

}  // namespace lumapool::drivers::sqlite
