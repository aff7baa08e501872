// fake_runtime.h: runs a pool on the test's own thread, by a clock that the test moves.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "core/pool/runtime.h"

namespace lumapool::test {

class FakeRuntime final : public detail::Runtime {
 public:
  using Duration = detail::Duration;
  using TimePoint = detail::TimePoint;
  static constexpr Duration stuck = std::chrono::hours(1000);

  // Moves the clock, and does all work as it falls due.
  void advance(Duration length) {
    const TimePoint end = now_ + length;
    for (;;) {
      const auto job = std::ranges::min_element(jobs_, {}, &Job::due);
      const TimePoint job_due = job == jobs_.end() ? detail::never : job->due;
      if (std::min(job_due, housekeeping_due_) > end) break;
      now_ = std::max(now_, std::min(job_due, housekeeping_due_));
      if (job_due <= housekeeping_due_) {
        const std::function<void()> run = std::move(job->run);
        jobs_.erase(job);
        run();
      } else {
        ++housekeeper_runs;
        housekeeping_due_ = detail::never;
        const TimePoint next = housekeeping_({}).value_or(detail::never);
        housekeeping_due_ = std::min(housekeeping_due_, next);
      }
    }
    now_ = end;
  }

  // Lets go of the pool, which the housekeeper and stuck jobs keep alive.
  void finish() {
    advance(stuck);
    housekeeping_ = nullptr;
  }

  TimePoint now() override { return now_; }
  detail::ClockOffsets offsets() override { return clock_offsets; }
  void post(detail::Lane lane, std::function<void()> job) override {
    const Duration takes = lane == detail::Lane::connect ? connect_takes
                           : lane == detail::Lane::chore || lane == detail::Lane::close
                               ? chore_takes
                               : Duration();
    jobs_.push_back({now_ + takes, std::move(job)});
  }
  void drain_workers(TimePoint /*deadline*/) override { advance({}); }
  void start_housekeeper(Housekeeping housekeeping) override {
    housekeeping_ = std::move(housekeeping);
    wake_housekeeper();
  }
  void wake_housekeeper() override { housekeeping_due_ = now_; }
  void join_housekeeper() override {}
  void watch(const detail::Socket& /*socket*/, std::uint64_t /*id*/) override {}
  void unwatch(const detail::Socket& /*socket*/) override {}

  Duration connect_takes{};
  Duration chore_takes{};
  detail::ClockOffsets clock_offsets;
  int housekeeper_runs = 0;

 private:
  struct Job {
    TimePoint due;
    std::function<void()> run;
  };

  TimePoint now_{std::chrono::hours(1)};
  std::deque<Job> jobs_;
  Housekeeping housekeeping_;
  TimePoint housekeeping_due_ = detail::never;
};

}  // namespace lumapool::test
