// entry.h: one connection's place in the bag, and all that a plain borrow and return touch.
#pragma once

#include <atomic>
#include <cstdint>
#include <source_location>

#include "core/platform/clock.h"

namespace lumapool::detail {

class Connection;
struct Member;

enum class EntryState : std::uint8_t {
  removed,   // Holds no connection.
  idle,      // Any thread may take it.
  in_use,    // A borrower has it.
  reserved,  // The pool has it.
};

// A state together with its bag's id, which is never reused. One compare-and-swap thus both takes
// an entry and proves that it still belongs to the bag.
constexpr std::uint64_t tag(std::uint64_t bag_id, EntryState state) {
  return bag_id << 2U | static_cast<std::uint64_t>(state);
}
constexpr std::uint64_t retag(std::uint64_t tagged, EntryState state) {
  return tag(tagged >> 2U, state);
}

// Reasons why a return must take the pool's lock. They change under that lock only.
namespace attention {
inline constexpr std::uint32_t waiters = 1;
inline constexpr std::uint32_t recalled = 2;  // The pool wants it: it may not be lent either.
inline constexpr std::uint32_t always = 4;    // Threads cannot be fenced on this system.
}  // namespace attention

// Two cache lines, as processors fetch them in pairs. Entries are never freed, only reused, so a
// thread's pointer to one never dangles.
struct alignas(128) Entry {
  [[nodiscard]] EntryState current_state() const noexcept {
    return static_cast<EntryState>(state.load(std::memory_order_acquire) & 3U);
  }

  // Takes it from idle. The acquire pairs with the release in ConcurrentBag::make_idle.
  bool take(std::uint64_t idle, EntryState taken) noexcept {
    return state.compare_exchange_strong(idle, retag(idle, taken), std::memory_order_acquire,
                                         std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> state{0};
  std::atomic<std::uint32_t> attention{0};

  // Written by whoever holds the entry. The atomic ones are read by statistics at any time.
  bool needs_care = false;  // The return has more to do than change the state.
  std::atomic<std::uint64_t> borrows{0};
  std::atomic<TimePoint> last_used{};  // The pool's tick at the latest borrow or return.
  std::atomic<std::source_location> borrowed_at{};
  std::atomic<const void*> holder{nullptr};  // Its release publishes the two fields above.
  const std::atomic<TimePoint>* tick = nullptr;
  Connection* connection = nullptr;

  Member* member = nullptr;
  std::uint64_t lent_cycles = 0;  // Set only while the pool keeps statistics.
  std::atomic<Entry*> next{nullptr};
  Entry* previous = nullptr;  // Only under the pool's lock.
};

// The process's stock of entries. In a forked child, every inherited entry is recalled.
Entry* take_spare_entry();
void keep_spare_entry(Entry* entry) noexcept;

}  // namespace lumapool::detail
