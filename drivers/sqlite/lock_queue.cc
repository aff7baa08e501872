// lock_queue.cc: who waits for SQLite's lock, how long, and who is woken.
#include "drivers/sqlite/lock_queue.h"

#include <utility>

namespace lumapool::drivers::sqlite {
namespace {

using namespace std::chrono_literals;

constexpr auto head_poll = 2ms;
constexpr auto tail_poll = 100ms;  // The lock wanted may not be the one that the head waits for.
// Until the head has waited this long a running thread may pass it, which saves a thread switch.
constexpr auto overtaking_time = 1ms;

}  // namespace

void LockQueue::Waiter::wait_for_turn() {
  std::unique_lock lock(queue_->mutex_);
  if (queue_->waiters_.empty() || Clock::now() - queue_->head_since_ < overtaking_time) return;
  join(false);
  sleep(lock, tail_poll);
}

bool LockQueue::Waiter::wait_to_retry(std::chrono::milliseconds limit, bool holds_write_lock) {
  std::unique_lock lock(queue_->mutex_);
  // A writer that waits for readers to leave holds up everyone else, so it goes first.
  if (!queued_) join(holds_write_lock);
  const Clock::duration left = limit - (Clock::now() - queued_at_);
  if (left <= 0s) return false;
  const bool is_next = holds_write_lock || queue_->waiters_.front() == this;
  sleep(lock, std::min<Clock::duration>(left, is_next ? head_poll : tail_poll));
  return !cancelled_;
}

void LockQueue::Waiter::leave_and_wake_next() {
  const std::scoped_lock lock(queue_->mutex_);
  if (std::exchange(queued_, false)) {
    if (queue_->waiters_.front() == this) queue_->head_since_ = Clock::now();
    std::erase(queue_->waiters_, this);
    --queue_->length_;
  }
  if (!queue_->waiters_.empty()) queue_->waiters_.front()->wake();
}

void LockQueue::Waiter::cancel() {
  const std::scoped_lock lock(queue_->mutex_);
  cancelled_ = true;
  wake();
}

void LockQueue::Waiter::join(bool at_front) {
  auto& waiters = queue_->waiters_;
  waiters.insert(at_front ? waiters.begin() : waiters.end(), this);
  ++queue_->length_;
  queued_ = true;
  woken_ = false;
  queued_at_ = Clock::now();
  if (waiters.size() == 1) queue_->head_since_ = queued_at_;
}

void LockQueue::Waiter::sleep(std::unique_lock<std::mutex>& lock, Clock::duration longest) {
  signal_.wait_for(lock, longest, [this] { return woken_ || cancelled_; });
  woken_ = false;
}

void LockQueue::Waiter::wake() {
  woken_ = true;
  signal_.notify_one();
}

}  // namespace lumapool::drivers::sqlite
