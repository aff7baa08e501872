// fast_list.h: an unordered list of things that mostly leave in the reverse order of their coming.
#pragma once

#include <algorithm>
#include <vector>

namespace lumapool::detail {

// It keeps its storage, so it stops allocating once it has seen its largest size.
template <typename T>
class FastList {
 public:
  void add(T item) { items_.push_back(item); }

  // Searches from the newest. Removing what is absent does nothing.
  void remove(T item) noexcept {
    const auto found = std::find(items_.rbegin(), items_.rend(), item);
    if (found == items_.rend()) return;
    *found = items_.back();
    items_.pop_back();
  }

  void clear() noexcept { items_.clear(); }
  [[nodiscard]] bool empty() const noexcept { return items_.empty(); }
  [[nodiscard]] auto begin() const noexcept { return items_.begin(); }
  [[nodiscard]] auto end() const noexcept { return items_.end(); }

 private:
  std::vector<T> items_;
};

}  // namespace lumapool::detail
