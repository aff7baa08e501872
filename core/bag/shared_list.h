// shared_list.h: the entries that may be lent, in the order in which they joined.
//
// It changes under the pool's lock, and any thread may walk it. A walk that meets a change can
// miss entries, so only one under the lock proves that none is idle.
#pragma once

#include <atomic>

#include "core/bag/entry.h"

namespace lumapool::detail {

class SharedList {
 public:
  [[nodiscard]] Entry* first() const noexcept { return first_.load(std::memory_order_acquire); }
  static Entry* after(const Entry* entry) noexcept {
    return entry->next.load(std::memory_order_acquire);
  }

  // Does nothing if the entry is there already.
  void add(Entry& entry) noexcept {
    if (contains(entry)) return;
    entry.next.store(nullptr, std::memory_order_relaxed);
    entry.previous = last_;
    link_after(last_).store(&entry, std::memory_order_release);
    last_ = &entry;
  }

  // Does nothing if the entry is absent. It keeps its `next`, for a walk that stands on it.
  void remove(Entry& entry) noexcept {
    if (!contains(entry)) return;
    Entry* next = after(&entry);
    link_after(entry.previous).store(next, std::memory_order_release);
    (next != nullptr ? next->previous : last_) = entry.previous;
    entry.previous = nullptr;
  }

 private:
  [[nodiscard]] bool contains(const Entry& entry) const noexcept {
    return entry.previous != nullptr || first() == &entry;
  }
  std::atomic<Entry*>& link_after(Entry* entry) noexcept {
    return entry != nullptr ? entry->next : first_;
  }

  std::atomic<Entry*> first_{nullptr};
  Entry* last_ = nullptr;
};

}  // namespace lumapool::detail
