// temporal.h: dates and times as ISO text. No locale and no time zone takes part.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "lumapool/values.h"

namespace lumapool::detail {

// Nothing outside the years 1 to 9999, the range that all databases share.
std::optional<std::string> format_date(std::chrono::sys_days day);
std::optional<std::string> format_timestamp(Timestamp time);
std::string format_time(TimeOfDay time);

// Nothing if the text is malformed, or finer than a microsecond.
// MySQL's TIME may be negative or longer than a day.
std::optional<TimeOfDay> parse_time(std::string_view text);
// A date alone is its midnight; an offset is subtracted.
std::optional<Timestamp> parse_timestamp(std::string_view text);

}  // namespace lumapool::detail
