// lifecycle.h: what to retire, validate and open. Pure functions of state and time.
#pragma once

#include <chrono>
#include <cstdint>

#include "core/platform/clock.h"

namespace lumapool::detail {

// How often a busy pool publishes the time, and so how early an entry's stamp may be.
inline constexpr Duration tick_length = std::chrono::milliseconds(50);
// A connection that has not been heard from for longer is validated before it is lent.
inline constexpr Duration trusted_for = std::chrono::milliseconds(500);
// A validation or cleaning that takes longer is no longer counted on.
inline constexpr Duration prompt_chore = std::chrono::milliseconds(250);

// Shortens `length` by up to `share` of it. `chance` is between 0 and 1.
constexpr Duration jittered(Duration length, double share, double chance) {
  return length - std::chrono::duration_cast<Duration>(length * (share * chance));
}

struct IdleDeadlines {
  TimePoint end_of_life = never;
  TimePoint idle_limit = never;  // Never, unless the connection is beyond minimum_idle.
  TimePoint keepalive = never;
  TimePoint end_of_trust = never;  // Never, if it is already resting.
};

enum class Verdict : std::uint8_t { keep, rest, probe, shed, expire };

constexpr Verdict judge_idle(const IdleDeadlines& due, TimePoint now) {
  if (now >= due.end_of_life) return Verdict::expire;
  if (now >= due.idle_limit) return Verdict::shed;
  if (now >= due.keepalive) return Verdict::probe;
  return now >= due.end_of_trust ? Verdict::rest : Verdict::keep;
}

// Whether the machine slept, or its clock was set, between the two readings.
bool clock_jumped(const ClockOffsets& before, const ClockOffsets& now);

struct Census {
  int waiting = 0;     // Asleep, with no entry on its way to them.
  int idle = 0;        // Ready to lend.
  int resting = 0;     // Idle, but to be validated first.
  int validating = 0;  // These two are expected back soon.
  int cleaning = 0;
  int doubtful = 0;  // Validations that are overdue, or of a suspect.
  int slow_cleanings = 0;
  int open = 0;  // All of them, lent or not.
  int minimum_idle = 0;
  // A program that ends after a statement or two would only have to wait for a spare to open.
  bool has_just_started = false;
  int growth = 0;  // How many connects waiters may cause at once.
  // Each validation that hangs would cost a thread, and none has come back lately.
  bool validate_singly = false;
};

struct Supply {
  int validations = 0;  // To start.
  int connects = 0;     // To have under way, room permitting.
};

Supply plan_supply(const Census& census);

// A burst is usually over before a connect ends, so growth starts slowly. It doubles for as long
// as connects end with callers still waiting.
inline constexpr int initial_growth = 3;
int next_growth(int growth, bool callers_still_wait);

struct FailedConnects {
  int in_a_row = 0;
  bool refused = false;  // By the server or the driver: trying again soon will not help.
  double chance = 0;     // For jitter.
};

Duration retry_delay(const FailedConnects& failed, bool someone_waits);

}  // namespace lumapool::detail
