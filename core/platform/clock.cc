#include "core/platform/clock.h"

#include <ctime>
#include <thread>

namespace lumapool::detail {
namespace {

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

struct Reading {
  TimePoint time;
  std::uint64_t count;
};

// The tightest of several tries, as the thread may be preempted between the two reads.
Reading read_both() {
  Reading best{};
  Duration best_gap = Duration::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Reading reading{monotonic_now(), cycles()};
    const Duration gap = monotonic_now() - reading.time;
    if (gap < best_gap) {
      best = reading;
      best_gap = gap;
    }
  }
  return best;
}

}  // namespace

ClockOffsets clock_offsets() {
  const Duration monotonic = read_clock(CLOCK_MONOTONIC);
  return {.boot = read_clock(CLOCK_BOOTTIME) - monotonic,
          .wall = read_clock(CLOCK_REALTIME) - monotonic};
}

double nanoseconds_per_cycle() {
  static const double rate = [] {
    const Reading first = read_both();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const Reading second = read_both();
    return static_cast<double>((second.time - first.time).count()) /
           static_cast<double>(second.count - first.count);
  }();
  return rate;
}

}  // namespace lumapool::detail
