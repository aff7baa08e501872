// kinds.h: sorts C++ types into the kinds of value that a database has.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <string_view>
#include <type_traits>

#include "lumapool/driver.h"
#include "lumapool/values.h"

namespace lumapool::detail {

using Value = lumapool_value;

template <typename T, template <typename...> typename Template>
inline constexpr bool is_instance = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool is_instance<Template<Args...>, Template> = true;

template <typename T, typename... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <typename T>
concept Optional = is_instance<T, std::optional>;

// A char is left out: it could mean a number or a letter.
template <typename T>
concept Integer = std::integral<T> && !OneOf<T, bool, char, wchar_t, char8_t, char16_t, char32_t>;

// What an enum is read as. Under an enum, a character type stands for the numbers in its range.
template <typename Enum, typename T = std::underlying_type_t<Enum>>
using NumberUnder = typename std::conditional_t<
    std::same_as<T, bool>, std::type_identity<T>,
    std::conditional_t<std::is_signed_v<T>, std::make_signed<T>, std::make_unsigned<T>>>::type;

template <typename T>
concept Text = std::convertible_to<const T&, std::string_view>;

template <typename T>
concept Bytes = std::ranges::contiguous_range<T> &&
                OneOf<std::ranges::range_value_t<T>, std::byte, unsigned char>;

template <typename T>
concept ChronoDuration = is_instance<T, std::chrono::duration>;

template <typename T>
concept ClockTime = is_instance<T, std::chrono::hh_mm_ss>;

template <typename T>
concept CalendarPoint = is_instance<T, std::chrono::time_point> &&
                        OneOf<typename T::clock, std::chrono::system_clock, std::chrono::local_t>;

template <typename T>
concept Scalar =
    Optional<T> || std::is_arithmetic_v<T> || std::is_enum_v<T> || Text<T> || Bytes<T> ||
    OneOf<T, Decimal, Date> || ChronoDuration<T> || ClockTime<T> || CalendarPoint<T>;

// duration_cast, or nothing if it would overflow or drop a fraction.
template <typename To, typename From>
std::optional<To> exact_cast(From from) {
  using Wide = std::chrono::duration<long double>;
  if (Wide(from) > Wide(To::max()) || Wide(from) < Wide(To::min())) return std::nullopt;
  const auto to = std::chrono::duration_cast<To>(from);
  if (std::chrono::duration_cast<From>(to) != from) return std::nullopt;
  return to;
}

}  // namespace lumapool::detail
