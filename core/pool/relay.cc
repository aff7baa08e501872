#include "core/pool/relay.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace lumapool::detail {
namespace {

// Callbacks that leave a job waiting this long are better served by a thread each, for a while.
constexpr std::chrono::microseconds slower_than_a_wake_up{200};
constexpr auto pause = 10 * Relay::watch_interval;
// A thread that went on keeping jobs would starve those that wait for one, if no more can start.
constexpr std::chrono::milliseconds longest_turn{10};

// Set while this thread runs one of that relay's jobs, until it has kept another.
thread_local const Relay* may_keep_for = nullptr;
thread_local TimePoint may_keep_until = never;

}  // namespace

void Relay::use(Start start) {
  const std::scoped_lock lock(mutex_);
  give_away_kept();
  start_ = std::move(start);
}

bool Relay::post(const Job& job) {
  const std::scoped_lock lock(mutex_);
  if (!start_) return false;
  const TimePoint now = monotonic_now();
  if (may_keep_for != this || now < paused_until_ || now >= may_keep_until) {
    start_elsewhere(job);
    return true;
  }
  may_keep_for = nullptr;
  may_keep_until = std::min(may_keep_until, now + longest_turn);
  kept_.push_back({job, now});
  kept_since_look_ = true;
  if (!std::exchange(watch_runs_, true)) start_([relay = shared_from_this()] { relay->watch(); });
  return true;
}

void Relay::run_from(Job first) {
  may_keep_until = never;
  for (Job job = std::move(first); job; job = take_kept()) {
    may_keep_for = this;
    std::exchange(job, nullptr)();
  }
  may_keep_for = nullptr;
}

Relay::Job Relay::take_kept() {
  if (may_keep_for == this) return nullptr;  // This thread has kept none.
  const std::scoped_lock lock(mutex_);
  if (kept_.empty()) return nullptr;
  Job job = std::move(kept_.front().job);
  kept_.pop_front();
  return job;
}

// It looks first and then sleeps, so a job that comes alone waits no longer than for a wake-up.
void Relay::watch() {
  for (;; std::this_thread::sleep_for(watch_interval)) {
    const std::scoped_lock lock(mutex_);
    const TimePoint now = monotonic_now();
    if (!kept_.empty() && now - kept_.front().since >= slower_than_a_wake_up) {
      paused_until_ = now + pause;
    }
    give_away_kept();
    watch_runs_ = std::exchange(kept_since_look_, false);
    if (!watch_runs_) return;
  }
}

void Relay::start_elsewhere(Job job) {
  start_([relay = shared_from_this(), job = std::move(job)]() mutable {
    relay->run_from(std::exchange(job, nullptr));
  });
}

void Relay::give_away_kept() {
  for (; !kept_.empty(); kept_.pop_front()) start_elsewhere(std::move(kept_.front().job));
}

}  // namespace lumapool::detail
