// concurrent_bag.h: who gets which entry. Knows nothing of what an entry holds.
//
// A borrow tries the thread's own recent entries, then the shared list, then queues. It costs one
// compare-and-swap, and its return one plain store. A return can be that cheap because whoever
// needs to hear of it pays instead: they flag the entry, fence every thread, and look at the entry
// again. Either they see it idle, or the returning thread sees the flag.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/bag/entry.h"
#include "core/bag/overtaking.h"
#include "core/bag/shared_list.h"
#include "core/bag/waiter_queue.h"

namespace lumapool::detail {

// Each thread's recent entries, newest first, for a few bags. Mere hints, with no destructor.
using RecentEntries = std::array<Entry*, 4>;
[[gnu::tls_model(
    "initial-exec")]] inline constinit thread_local std::array<RecentEntries, 8> recent_entries{};

inline const void* this_thread_mark() noexcept { return &recent_entries; }

class ConcurrentBag {
 public:
  ConcurrentBag();
  ConcurrentBag(const ConcurrentBag&) = delete;
  ConcurrentBag& operator=(const ConcurrentBag&) = delete;
  ~ConcurrentBag();

  // These need no lock.

  Entry* borrow_latest() noexcept {
    Entry* entry = recent()[0];
    return entry != nullptr && lend(*entry) ? entry : nullptr;
  }
  Entry* borrow_any() noexcept;

  // False if the caller still holds the entry, and must bring it to the pool's lock. After true,
  // the bag may already be gone.
  static bool give_back(Entry& entry) noexcept {
    if (entry.attention.load(std::memory_order_relaxed) != 0) [[unlikely]]
      return false;
    const std::uint64_t idle = make_idle(entry);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Pairs with fence_all_threads().
    if (entry.attention.load(std::memory_order_relaxed) == 0) [[likely]]
      return true;
    return !entry.take(idle, EntryState::reserved);
  }

  // The rest need the pool's lock.

  Entry& add();               // Comes reserved.
  void remove(Entry& entry);  // Of an entry that the caller holds, as for the next three.
  void reserve_held(Entry& entry);
  void set_aside(Entry& entry) { list_.remove(entry); }  // Scans skip it until it is offered.
  // Hands the entry to the oldest waiter, or makes it idle and rouses one.
  void offer(Entry& entry, TimePoint now);
  // Reserves those that are idle, and returns them. The others' returns will come to the lock.
  std::vector<Entry*> recall(std::span<Entry* const> entries);

  // For a queued waiter that is awake: finishes it with an idle entry, or puts it to sleep.
  void try_or_sleep(Waiter& waiter, TimePoint now);
  // If so, its thread must call try_or_sleep again after Overtaking::nap, though nobody wakes it.
  [[nodiscard]] bool naps(const Waiter& waiter) const { return napper_ == &waiter; }
  // For a waiter that is about to give up: an entry may be idle while another is roused or naps.
  bool serve_at_last_look(Waiter& waiter);
  // Takes a waiter out of the queue, with nothing.
  void dismiss(Waiter& waiter, std::exception_ptr failure);

  WaiterQueue& waiters() { return waiters_; }
  [[nodiscard]] const WaiterQueue& waiters() const { return waiters_; }

 private:
  [[nodiscard]] RecentEntries& recent() const noexcept {
    return recent_entries[id_ % recent_entries.size()];
  }
  bool lend(Entry& entry) const noexcept {
    const std::uint64_t idle = tag(id_, EntryState::idle);
    // Reading first leaves a busy entry's line with the core that is using it.
    return entry.state.load(std::memory_order_relaxed) == idle &&
           (entry.attention.load(std::memory_order_relaxed) & attention::recalled) == 0 &&
           entry.take(idle, EntryState::in_use);
  }
  static std::uint64_t make_idle(Entry& entry) noexcept {
    const std::uint64_t idle = retag(entry.state.load(std::memory_order_relaxed), EntryState::idle);
    entry.state.store(idle, std::memory_order_release);  // Publishes the connection to take().
    return idle;
  }
  Entry* scan_on(const Entry* latest) const noexcept;
  Entry* scan() const noexcept;
  [[nodiscard]] bool is_starving(TimePoint now) const;
  [[nodiscard]] bool is_overdue(TimePoint now) const;
  [[nodiscard]] Waiter* heir_to_return(TimePoint now) const;
  void finish(Waiter& waiter, Entry* granted, std::exception_ptr failure = nullptr);
  void listen_for_returns(bool listen);
  [[nodiscard]] std::uint32_t usual_attention() const;

  const std::uint64_t id_;
  const bool can_fence_ = can_fence_all_threads();
  SharedList list_;

  // Keeps the rest off the lines that every borrow reads. Unlike alignment, it lets the fields
  // above share a line with their owner's.
  [[maybe_unused]] std::array<std::byte, 128> gap_{};
  std::vector<Entry*> all_;  // They stay, as a scan may stand on one: removed ones are reused.
  std::vector<Entry*> removed_;
  WaiterQueue waiters_;
  bool listening_ = false;  // True whenever a waiter is asleep, and none is roused or naps.
  int returns_since_rousing_ = 0;
  Overtaking overtaking_;
  const Waiter* napper_ = nullptr;
};

}  // namespace lumapool::detail
