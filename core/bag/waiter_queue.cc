#include "core/bag/waiter_queue.h"

#include <algorithm>

namespace lumapool::detail {

void WaiterQueue::push(Waiter& waiter) {
  ++waiters_by_timeout_[waiter.timeout()];
  waiter.position = waiters_.insert(waiters_.end(), &waiter);
  waiter.signal.store(Waiter::roused, std::memory_order_relaxed);
  if (!waiter.patient) ++impatient_;
  if (!waiter.on_finished) ++threads_;
}

void WaiterQueue::rouse(Waiter& waiter) { signal(waiter, Waiter::roused); }

void WaiterQueue::put_to_sleep(Waiter& waiter) {
  waiter.core = current_core();
  if (waiter.is(Waiter::asleep)) return;
  waiter.signal.store(Waiter::asleep, std::memory_order_relaxed);
  waiter.has_slept = true;
  ++asleep_;
}

void WaiterQueue::finish(Waiter& waiter, Entry* granted, std::exception_ptr failure) {
  waiters_.erase(waiter.position);
  if (!waiter.patient) --impatient_;
  if (!waiter.on_finished) --threads_;
  const auto alike = waiters_by_timeout_.find(waiter.timeout());
  if (--alike->second == 0) waiters_by_timeout_.erase(alike);
  waiter.granted = granted;
  waiter.failure = std::move(failure);
  const std::function<void()> on_finished = std::exchange(waiter.on_finished, nullptr);
  signal(waiter, Waiter::finished);
  if (on_finished) on_finished();
}

Waiter* WaiterQueue::oldest_asleep() const {
  if (asleep_ == 0) return nullptr;
  return *std::ranges::find_if(waiters_, [](Waiter* waiter) { return waiter->is(Waiter::asleep); });
}

void WaiterQueue::signal(Waiter& waiter, std::uint32_t value) {
  if (waiter.is(Waiter::asleep)) {
    --asleep_;
    wake_ups_.push_back(&waiter.signal);
  }
  waiter.signal.store(value, std::memory_order_release);  // Publishes the outcome to Waiter::is.
}

}  // namespace lumapool::detail
