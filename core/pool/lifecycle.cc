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
  const int checks = census.validating + census.doubtful;
  const int most_validations = census.validate_singly ? (checks == 0 ? 1 : 0) : census.resting;
  // While one validation hangs, the connections that rest beside it probably would too.
  const int expected =
      census.validating + census.cleaning + (census.doubtful > 0 ? 0 : census.resting);
  const int unlent =
      census.idle + census.resting + checks + census.cleaning + census.slow_cleanings;
  const int for_waiters = std::min(census.waiting - expected, census.growth);
  // Spares beside those that are lent come one at a time, as the borrows may well end first.
  const int spares = census.has_just_started ? 0 : 1;
  const int for_minimum =
      std::min(census.minimum_idle - unlent, std::max(census.minimum_idle - census.open, spares));
  return {.validations = std::clamp(census.waiting - checks - census.cleaning, 0, most_validations),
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
