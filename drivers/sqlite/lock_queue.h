// lock_queue.h: lets a pool's connections wait for SQLite's lock in turn.
//
// SQLite's own busy handler polls ever more slowly, so a thread that keeps writing starves the
// rest. Here the longest waiter is woken when a neighbour unlocks. The queue only advises: SQLite
// still decides who has the lock, and everyone polls too, as other processes send no word.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

namespace lumapool::drivers::sqlite {

class LockQueue {
 public:
  using Clock = std::chrono::steady_clock;

  // One for each connection.
  class Waiter {
   public:
    explicit Waiter(LockQueue& queue) : queue_(&queue) {}

    // Before a write: lets those go first who have been waiting.
    void give_way() {
      if (queue_->length_ != 0) wait_for_turn();
    }
    // The lock was taken: sleeps until another try is due. False once it is time to give up.
    bool wait_to_retry(std::chrono::milliseconds limit, bool holds_write_lock);
    // After every call that may have waited or unlocked.
    void finish() {
      if (queue_->length_ != 0) leave_and_wake_next();
    }

    // From any thread, and for good.
    void cancel();
    [[nodiscard]] bool cancelled() const { return cancelled_; }

   private:
    void wait_for_turn();
    void leave_and_wake_next();
    void join(bool at_front);
    void sleep(std::unique_lock<std::mutex>& lock, Clock::duration longest);
    void wake();

    LockQueue* queue_;
    std::atomic<bool> cancelled_ = false;
    // Guarded by the queue's mutex.
    std::condition_variable signal_;
    bool woken_ = false;
    bool queued_ = false;
    Clock::time_point queued_at_;
  };

 private:
  std::mutex mutex_;  // Guards the next two.
  std::deque<Waiter*> waiters_;
  Clock::time_point head_since_;
  std::atomic<std::size_t> length_ = 0;  // Spares the uncontended path the mutex.
};

}  // namespace lumapool::drivers::sqlite
