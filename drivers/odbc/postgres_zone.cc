// postgres_zone.cc: asks for the session's time zone when a timestamp depends on it.
#include "drivers/odbc/postgres_zone.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "drivers/odbc/cursor.h"

namespace lumapool::drivers::odbc {

void PostgresZone::forget() noexcept {
  is_utc_.reset();
  may_be_local_ = true;
}

void PostgresZone::transaction_ended() noexcept {
  if (std::exchange(may_be_local_, false)) is_utc_.reset();
}

bool PostgresZone::is_utc() {
  if (!is_utc_) {
    const std::string zone = first_row(link_, "SHOW TimeZone").at(0);
    is_utc_ = zone.ends_with("UTC") || zone.ends_with("GMT");
  }
  return *is_utc_;
}

std::span<const lumapool_value> PostgresZone::with_offsets(std::span<const lumapool_value> values) {
  if (std::ranges::count(values, LUMAPOOL_TIMESTAMP, &lumapool_value::type) == 0 || is_utc()) {
    return values;
  }
  values_.assign(values.begin(), values.end());
  texts_.clear();
  for (lumapool_value& value : values_) {
    if (value.type != LUMAPOOL_TIMESTAMP) continue;
    const std::string& text = texts_.emplace_back(value.data, value.size).append("+00");
    value.type = LUMAPOOL_TEXT;
    value.data = text.data();
    value.size = text.size();
  }
  return values_;
}

void PostgresZone::refuse_shifted_columns(const Handle& handle, const lumapool_result& result) {
  if (is_utc()) return;
  for (std::size_t index = 0; index < result.column_count; ++index) {
    std::array<char, 64> type{};
    SQLSMALLINT size = 0;
    handle.check(SQLColAttribute(handle.get(), index + 1, SQL_DESC_TYPE_NAME, type.data(),
                                 type.size() - 1, &size, nullptr));
    if (std::string_view(type.data()) != "timestamptz") continue;
    const lumapool_text& name = result.column_names[index];
    throw Failure(LUMAPOOL_ERROR_CONVERSION,
                  "column \"" + std::string(name.data, name.size) +
                      "\" is a timestamptz, whose offset psqlODBC drops, and the session's time "
                      "zone is not UTC. Cast it to text, or select it AT TIME ZONE 'UTC'");
  }
}

}  // namespace lumapool::drivers::odbc
