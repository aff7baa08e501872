// values.h: the C++ types that go into statements and come out of rows.
//
//   NULL       std::optional<T>; as a parameter also std::nullopt and nullptr
//   numbers    bool, every integer type but the character types, any enum, float, double, Decimal
//   text       std::string; as a parameter also std::string_view and const char*
//   binary     Blob or std::vector<unsigned char>; as a parameter also a span of either's bytes
//   date       std::chrono::year_month_day, std::chrono::sys_days
//   time       a std::chrono::duration since midnight, std::chrono::hh_mm_ss
//   timestamp  std::chrono::sys_time (UTC) or local_time, to the microsecond
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "lumapool/export.h"

namespace lumapool {

using Blob = std::vector<std::byte>;
using Date = std::chrono::year_month_day;
using TimeOfDay = std::chrono::microseconds;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

/// An exact decimal number of any size, kept as its digits.
class LUMAPOOL_API Decimal {
 public:
  Decimal() = default;
  /// Takes "-12.50" or "1.25e3". Throws ConversionError for anything else.
  explicit Decimal(std::string_view number);

  /// Plain digits, with the scale that the number came with: "-12.50".
  [[nodiscard]] const std::string& str() const noexcept { return digits_; }
  /// Compares values: 1.50 equals 1.5.
  [[nodiscard]] bool operator==(const Decimal& other) const noexcept;

 private:
  std::string digits_ = "0";
};

/// What arg() returns.
template <typename T>
struct Named {
  std::string_view name;
  const T& value;
};

/// The value for `:name`. Use it within the call: it refers to `value` and does not copy it.
template <typename T>
Named<T> arg(std::string_view name, const T& value) {
  return {name, value};
}

}  // namespace lumapool
