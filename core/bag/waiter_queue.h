// waiter_queue.h: the callers that wait for a connection, oldest first. Guarded by the pool's lock.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <source_location>
#include <utility>
#include <vector>

#include "core/bag/entry.h"
#include "core/platform/sync.h"

namespace lumapool::detail {

struct Waiter {
  // The values of `signal`.
  static constexpr std::uint32_t asleep = 0;
  static constexpr std::uint32_t roused = 1;    // An entry became idle: try for it.
  static constexpr std::uint32_t finished = 2;  // Out of the queue, with its outcome published.
  static constexpr std::uint32_t unqueued = 3;

  [[nodiscard]] bool is(std::uint32_t value) const noexcept {
    return signal.load(std::memory_order_acquire) == value;
  }

  // Under the lock only.
  [[nodiscard]] bool is_queued() const noexcept { return is(asleep) || is(roused); }

  [[nodiscard]] Duration timeout() const noexcept { return deadline - since; }

  std::source_location where{};
  const void* thread = nullptr;
  bool patient = true;  // Whether it waits for other borrowers, and through an outage.
  TimePoint since{};
  TimePoint deadline = never;
  // Set if no thread is parked. Runs under the lock, so it may only post the real work.
  std::function<void()> on_finished{};

  Signal signal{unqueued};
  bool has_slept = false;
  int core = -1;  // Where it last fell asleep.
  Entry* granted = nullptr;
  std::exception_ptr failure{};
  std::list<Waiter*>::iterator position{};
};

class WaiterQueue {
 public:
  void push(Waiter& waiter);
  void rouse(Waiter& waiter);
  void put_to_sleep(Waiter& waiter);
  // Its thread may leave at once, without the lock: the waiter must not be touched afterwards.
  void finish(Waiter& waiter, Entry* granted, std::exception_ptr failure = nullptr);

  [[nodiscard]] Waiter* oldest() const { return waiters_.empty() ? nullptr : waiters_.front(); }
  [[nodiscard]] Waiter* oldest_asleep() const;
  [[nodiscard]] const std::list<Waiter*>& all() const { return waiters_; }
  [[nodiscard]] int size() const { return static_cast<int>(waiters_.size()); }
  [[nodiscard]] int asleep() const { return asleep_; }
  [[nodiscard]] int roused() const { return size() - asleep_; }
  [[nodiscard]] int impatient() const { return impatient_; }
  [[nodiscard]] int threads() const { return threads_; }
  // Of a queue that is not empty.
  [[nodiscard]] Duration shortest_timeout() const { return waiters_by_timeout_.begin()->first; }

  // The threads to wake once the lock is released, so that they do not wake only to block on it.
  std::vector<const Signal*> take_wake_ups() { return std::exchange(wake_ups_, {}); }

 private:
  void signal(Waiter& waiter, std::uint32_t value);

  std::list<Waiter*> waiters_;
  std::vector<const Signal*> wake_ups_;
  std::map<Duration, int> waiters_by_timeout_;
  int asleep_ = 0;
  int impatient_ = 0;
  int threads_ = 0;
};

}  // namespace lumapool::detail
