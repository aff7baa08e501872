// short_text.h: copies and compares a few bytes in less time than a call to memcpy or memcmp takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace lumapool::detail {

inline constexpr std::size_t longest_short_text = 16;
using ShortText = std::array<char, longest_short_text>;

// Covers a short text with its first and its last word, which may overlap. `on_word` gets a zero
// of the word's type, and its offset.
template <typename OnWord>
[[gnu::always_inline]] inline void for_each_word(std::size_t size, const OnWord& on_word) {
  const auto both_ends = [&](auto word) {
    on_word(word, 0);
    on_word(word, size - sizeof word);
  };
  if (size >= sizeof(std::uint64_t)) {
    both_ends(std::uint64_t{});
  } else if (size >= sizeof(std::uint32_t)) {
    both_ends(std::uint32_t{});
  } else if (size >= sizeof(std::uint16_t)) {
    both_ends(std::uint16_t{});
  } else if (size == 1) {
    on_word(std::uint8_t{}, 0);
  }
}

[[gnu::always_inline]] inline std::string_view copy_text(std::string_view text, char* to) {
  if (text.size() > longest_short_text) return {to, text.copy(to, text.size())};
  for_each_word(text.size(), [&](auto word, std::size_t offset) {
    std::memcpy(to + offset, text.data() + offset, sizeof word);
  });
  return {to, text.size()};
}

[[gnu::always_inline]] inline bool same_text(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  if (right.size() > longest_short_text) return left == right;
  bool same = true;
  for_each_word(right.size(), [&](auto word, std::size_t offset) {
    same = same && std::memcmp(left.data() + offset, right.data() + offset, sizeof word) == 0;
  });
  return same;
}

}  // namespace lumapool::detail
