#include "core/config/file/names.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace lumapool::detail {
namespace {

constexpr std::size_t longest_compared = 64;

// The longest run of letters that both have in order, though not side by side.
std::size_t letters_in_common(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  for (const char letter : left) {
    std::size_t diagonal = 0;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal = std::exchange(
          row[i], letter == right[i - 1] ? diagonal + 1 : std::max(row[i], row[i - 1]));
    }
  }
  return row.back();
}

}  // namespace

std::string folded(std::string_view name) {
  std::string letters;
  for (const char letter : name) {
    if (letter == '_' || letter == '-' || letter == ' ') continue;
    letters += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return letters;
}

std::string_view nearest(std::string_view name, std::span<const std::string_view> choices) {
  const std::string wanted = folded(name.substr(0, longest_compared));
  return *std::ranges::max_element(choices, {}, [&](std::string_view choice) {
    const std::string other = folded(choice.substr(0, longest_compared));
    return static_cast<double>(letters_in_common(wanted, other)) /
           static_cast<double>(wanted.size() + other.size() + 1);
  });
}

}  // namespace lumapool::detail
