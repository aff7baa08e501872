// numbers.h: numbers from text, whatever the locale.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace lumapool::detail {

// Nothing unless the whole text is a T.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// "+01.50e1" becomes "15.0". Nothing if the text is no finite decimal number.
std::optional<std::string> plain_decimal(std::string_view text);

// Of a plain decimal: "1.50" becomes "1.5", and "2.00" becomes "2".
std::string_view without_trailing_zeros(std::string_view decimal);

}  // namespace lumapool::detail
