#include "core/sql/column_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

constexpr std::size_t vacant = std::numeric_limits<std::size_t>::max();

std::string_view text_of(const lumapool_text& name) { return {name.data, name.size}; }

bool equal_but_for_case(std::string_view left, std::string_view right) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(left, right, {}, lower, lower);
}

}  // namespace

NamedColumn* ColumnIndex::find(ColumnNames names, std::string_view name) {
  if (slots_.empty()) fill(names);
  const std::optional<std::size_t> found = search(names, name);
  return found ? &columns_[*found] : nullptr;
}

std::optional<std::size_t> ColumnIndex::search(ColumnNames names, std::string_view name) const {
  const std::size_t first = first_slot(name);
  const auto only = [&](const auto& same) {
    std::size_t found = vacant;
    for (std::size_t slot = first; slots_[slot] != vacant; slot = next_slot(slot)) {
      if (!same(text_of(names[slots_[slot]]), name)) continue;
      if (found != vacant) {
        throw UsageError(fmt::format("several columns are named \"{}\"; give them aliases", name));
      }
      found = slots_[slot];
    }
    return found;
  };
  std::size_t column = only(same_text);
  if (column == vacant) column = only(equal_but_for_case);
  if (column == vacant) return std::nullopt;
  return column;
}

void ColumnIndex::fill(ColumnNames names) {
  columns_.resize(names.size());
  slots_.assign(std::bit_ceil((4 * names.size()) + 1), vacant);  // Sparse, for short searches.
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::size_t slot = first_slot(text_of(names[column]));
    while (slots_[slot] != vacant) slot = next_slot(slot);
    slots_[slot] = column;
    columns_[column] = {.name = text_of(names[column]), .position = column};
  }
}

std::size_t ColumnIndex::first_slot(std::string_view name) const {
  constexpr unsigned case_bit = 0x20;
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;  // Scatters c1, c2, c3.
  std::uint64_t hash = 0;
  for (const char letter : name)
    hash = (hash * 33) + (static_cast<unsigned char>(letter) | case_bit);
  return ((hash * golden_ratio) >> 32) & (slots_.size() - 1);
}

std::size_t ColumnIndex::next_slot(std::size_t slot) const {
  return (slot + 1) & (slots_.size() - 1);
}

}  // namespace lumapool::detail
