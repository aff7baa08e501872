#include "core/sql/numbers.h"

#include <algorithm>
#include <utility>

#include "lumapool/errors.h"
#include "lumapool/values.h"

namespace lumapool {
namespace detail {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr int largest_exponent = 131'072;  // PostgreSQL's numeric, the widest there is.

// Removes a sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

}  // namespace

std::optional<std::string> plain_decimal(std::string_view text) {
  const bool negative = take_sign(text);
  std::ptrdiff_t scale = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != none) {
    std::string_view exponent = text.substr(mark + 1);
    const bool smaller = take_sign(exponent);
    const std::optional<unsigned> size = parse_number<unsigned>(exponent);
    if (!size || *size > largest_exponent) return std::nullopt;
    scale = smaller ? std::ptrdiff_t{*size} : -std::ptrdiff_t{*size};
    text = text.substr(0, mark);
  }
  std::string digits(text);
  if (const std::size_t point = digits.find('.'); point != none) {
    digits.erase(point, 1);
    scale += static_cast<std::ptrdiff_t>(digits.size() - point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != none) return std::nullopt;

  if (scale < 0) digits.append(-std::exchange(scale, 0), '0');
  digits.erase(0, digits.find_first_not_of('0'));
  const bool zero = digits.empty();
  digits.insert(0, std::max<std::ptrdiff_t>(scale + 1 - std::ssize(digits), 0), '0');
  if (scale > 0) digits.insert(digits.end() - scale, '.');
  return negative && !zero ? '-' + digits : digits;
}

std::string_view without_trailing_zeros(std::string_view decimal) {
  if (decimal.find('.') == none) return decimal;
  const std::size_t last = decimal.find_last_not_of('0');
  return decimal.substr(0, decimal[last] == '.' ? last : last + 1);
}

}  // namespace detail

Decimal::Decimal(std::string_view number) {
  std::optional<std::string> plain = detail::plain_decimal(number);
  if (!plain) throw ConversionError("a Decimal needs a number such as -12.50 or 1.25e3");
  digits_ = std::move(*plain);
}

bool Decimal::operator==(const Decimal& other) const noexcept {
  return detail::without_trailing_zeros(digits_) == detail::without_trailing_zeros(other.digits_);
}

}  // namespace lumapool
