// relay.h: lets the callback that returns a connection run the next borrower's callback itself.
//
// Waking a thread for each would take as long as a query. But a callback may go on for any time
// after its return, so a watch gives what it has left waiting to another thread.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "core/platform/clock.h"

namespace lumapool::detail {

class Relay : public std::enable_shared_from_this<Relay> {
 public:
  using Job = std::function<void()>;
  // Has the job run on another thread. It is called under locks, so it must do no more than that.
  using Start = std::function<void(Job)>;

  // The longest that a job waits for a busy thread.
  static constexpr std::chrono::microseconds watch_interval{500};

  // Null stops it from taking jobs. The old `start` is not called once this has returned.
  void use(Start start);
  // False if it takes no jobs. The job must not throw.
  bool post(const Job& job);

 private:
  struct Kept {
    Job job;
    TimePoint since;
  };

  void run_from(Job first);
  Job take_kept();
  void watch();
  // These need the lock.
  void start_elsewhere(Job job);
  void give_away_kept();

  std::mutex mutex_;  // Guards the rest.
  Start start_;
  std::deque<Kept> kept_;  // Only while the watch runs.
  bool watch_runs_ = false;
  bool kept_since_look_ = false;
  TimePoint paused_until_{};
};

}  // namespace lumapool::detail
