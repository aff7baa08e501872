// words.h: comparing and looking up SQL words without regard to case or locale.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

namespace lumapool::detail {

constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr char to_upper(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

constexpr bool same_word(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (to_lower(a[i]) != to_lower(b[i])) return false;
  }
  return true;
}

// A hash set that the compiler builds from words separated by single spaces. It needs no
// constructor or destructor at run time, so a static pool may use it at any moment.
template <std::size_t TextSize>
class WordSet {
 public:
  // NOLINTNEXTLINE(*-avoid-c-arrays): a literal's size gives the table's.
  consteval explicit WordSet(const char (&words)[TextSize]) : words_(words, TextSize - 1) {
    for (std::size_t start = 0, end = 0; start < words_.size(); start = end + 1) {
      end = std::min(words_.find(' ', start), words_.size());
      slots_[slot_of(words_.substr(start, end - start))] = {
          static_cast<unsigned short>(start), static_cast<unsigned short>(end - start)};
    }
  }

  [[nodiscard]] constexpr bool contains(std::string_view word) const {
    return word.size() <= longest_word && slots_[slot_of(word)].size != 0;
  }

 private:
  struct Slot {
    unsigned short start = 0;
    unsigned short size = 0;
  };
  static_assert(TextSize < 65536);
  static constexpr std::size_t longest_word = 64;
  static constexpr std::size_t slot_count = std::bit_ceil(TextSize / 2 + 1);  // Never full.

  // The slot that holds the word, or else the free one where it belongs.
  [[nodiscard]] constexpr std::size_t slot_of(std::string_view word) const {
    std::size_t hash = 0;
    for (const char c : word) hash = hash * 31 + static_cast<unsigned char>(to_lower(c));
    for (;; ++hash) {
      const Slot slot = slots_[hash % slot_count];
      if (slot.size == 0 || same_word(words_.substr(slot.start, slot.size), word)) {
        return hash % slot_count;
      }
    }
  }

  std::string_view words_;
  std::array<Slot, slot_count> slots_{};
};

}  // namespace lumapool::detail
