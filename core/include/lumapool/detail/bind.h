// bind.h: turns C++ arguments into parameter values. A value refers to its argument's bytes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "lumapool/detail/kinds.h"
#include "lumapool/errors.h"

namespace lumapool::detail {

inline Value number_value(lumapool_type type, std::int64_t number) {
  Value value{};
  value.type = type;
  value.integer = number;
  return value;
}

inline Value bytes_value(lumapool_type type, const void* data, std::size_t size) {
  Value value{};
  value.type = type;
  value.data = size == 0 ? "" : static_cast<const char*>(data);
  value.size = size;
  return value;
}

template <typename Duration>
std::int64_t whole_microseconds(Duration duration) {
  if (const auto exact = exact_cast<std::chrono::microseconds>(duration)) return exact->count();
  throw ConversionError(
      "a time parameter is out of range or finer than the microsecond that databases keep; "
      "round it with std::chrono::floor<std::chrono::microseconds>");
}

// The library spells out dates, times and the largest unsigned numbers before a driver sees them.
template <typename T>
Value to_value(const T& argument) {
  if constexpr (OneOf<T, std::nullopt_t, std::nullptr_t>) {
    return {};
  } else if constexpr (is_instance<T, Named>) {
    return to_value(argument.value);
  } else if constexpr (Optional<T>) {
    return argument ? to_value(*argument) : Value{};
  } else if constexpr (std::same_as<T, bool>) {
    return number_value(LUMAPOOL_BOOL, argument ? 1 : 0);
  } else if constexpr (Integer<T>) {
    return number_value(std::in_range<std::int64_t>(argument) ? LUMAPOOL_INTEGER : LUMAPOOL_DECIMAL,
                        static_cast<std::int64_t>(argument));
  } else if constexpr (std::is_enum_v<T>) {
    return to_value(+static_cast<std::underlying_type_t<T>>(argument));
  } else if constexpr (OneOf<T, float, double>) {
    Value value = number_value(LUMAPOOL_REAL, 0);
    value.real = argument;
    return value;
  } else if constexpr (Text<T>) {
    if constexpr (std::is_pointer_v<T>) {
      if (argument == nullptr) return {};
    }
    const std::string_view text = argument;
    return bytes_value(LUMAPOOL_TEXT, text.data(), text.size());
  } else if constexpr (Bytes<T>) {
    return bytes_value(LUMAPOOL_BLOB, std::ranges::data(argument), std::ranges::size(argument));
  } else if constexpr (std::same_as<T, Decimal>) {
    return bytes_value(LUMAPOOL_DECIMAL, argument.str().data(), argument.str().size());
  } else if constexpr (std::same_as<T, Date>) {
    if (!argument.ok()) throw ConversionError("a date parameter is not a day of the calendar");
    return to_value(std::chrono::sys_days(argument));
  } else if constexpr (OneOf<T, std::chrono::sys_days, std::chrono::local_days>) {
    return number_value(LUMAPOOL_DATE, argument.time_since_epoch().count());
  } else if constexpr (CalendarPoint<T>) {
    return number_value(LUMAPOOL_TIMESTAMP, whole_microseconds(argument.time_since_epoch()));
  } else if constexpr (ClockTime<T>) {
    return to_value(argument.to_duration());
  } else {
    static_assert(ChronoDuration<T>, "lumapool cannot bind this type; see lumapool/values.h");
    return number_value(LUMAPOOL_TIME, whole_microseconds(argument));
  }
}

struct Arguments {
  std::span<const Value> values{};
  std::span<const std::string_view> names{};  // One for each value, or none.
};

template <typename... Args>
class ArgumentList {
 public:
  explicit ArgumentList(const Args&... args) : values_{to_value(args)...} {
    if constexpr (named > 0) names_ = {args.name...};
  }
  [[nodiscard]] Arguments view() const { return {values_, names_}; }

 private:
  static constexpr std::size_t named = (0 + ... + (is_instance<Args, Named> ? 1 : 0));
  static_assert(named == 0 || named == sizeof...(Args), "name all arguments, or none");

  std::array<Value, sizeof...(Args)> values_;
  std::array<std::string_view, named> names_{};
};

}  // namespace lumapool::detail
