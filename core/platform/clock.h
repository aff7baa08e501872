// clock.h: time, with deadlines that saturate instead of overflowing.
#pragma once

#include <chrono>
#include <cstdint>

namespace lumapool::detail {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::steady_clock::time_point;

inline constexpr TimePoint never = TimePoint::max();

constexpr TimePoint after(TimePoint start, Duration length) {
  return length >= never - start ? never : start + length;
}

// For the settings in which zero means "off".
constexpr TimePoint after_unless_off(TimePoint start, Duration length) {
  return length == Duration::zero() ? never : after(start, length);
}

inline TimePoint monotonic_now() { return std::chrono::steady_clock::now(); }

// How far the boot and wall clocks are from the monotonic one. A sleep or a reset moves them.
struct ClockOffsets {
  Duration boot{};
  Duration wall{};
};
ClockOffsets clock_offsets();

// A counter that is cheaper to read than the clock, for timing what takes nanoseconds.
inline std::uint64_t cycles() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  return monotonic_now().time_since_epoch().count();
#endif
}

// The first call takes a millisecond.
double nanoseconds_per_cycle();

inline Duration since_cycles(std::uint64_t start) {
  // Counters of different cores may disagree by a little.
  const auto elapsed = static_cast<std::int64_t>(cycles() - start);
  return Duration(elapsed < 0 ? 0
                              : static_cast<Duration::rep>(static_cast<double>(elapsed) *
                                                           nanoseconds_per_cycle()));
}

}  // namespace lumapool::detail
