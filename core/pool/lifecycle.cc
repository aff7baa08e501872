#include "core/pool/lifecycle.h"

#include <algorithm>

namespace lumapool::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration largest_clock_drift = 500ms;
constexpr int most_connects_at_once = 16;

}  // namespace

bool clock_jumped(const ClockOffsets& before, const ClockOffsets& now) {
  return std::chrono::abs(now.boot - before.boot) > largest_clock_drift ||
         std::chrono::abs(now.wall - before.wall) > largest_clock_drift;
}

Supply plan_supply(const Census& census) {
  const int in_hand = census.recovering + census.doubtful;
  // While one validation hangs, the connections that rest beside it probably would too.
  const int expected = census.recovering + (census.doubtful > 0 ? 0 : census.resting);
  const int for_waiters = std::min(census.waiting - expected, census.growth);
  const int for_minimum = census.minimum_idle - (census.idle + census.resting + in_hand);
  return {.validations = std::clamp(census.waiting - in_hand, 0, census.resting),
          .connects = std::clamp(std::max(for_waiters, for_minimum), 0, most_connects_at_once)};
}

int next_growth(int growth, bool callers_still_wait) {
  return callers_still_wait ? std::min(growth + 1, most_connects_at_once) : initial_growth;
}

Duration retry_delay(const FailedConnects& failed, bool someone_waits) {
  const Duration first = failed.refused ? 1s : 10ms;
  const Duration while_waiting = failed.refused ? 5s : 150ms;
  const Duration while_idle = failed.refused ? 30s : 5s;
  const Duration doubled = first * (1 << std::clamp(failed.in_a_row - 1, 0, 16));
  return jittered(std::min(doubled, someone_waits ? while_waiting : while_idle), 0.5,
                  failed.chance);
}

}  // namespace lumapool::detail
