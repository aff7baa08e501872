// scenarios.h: the faults that tests/faults plays, for the tests to judge and the bench to print.
// Each starts with 10 open connections and default settings, unless it says otherwise. They throw
// Hang if the pool does, and may run side by side.
#pragma once

#include <string>
#include <vector>

#include "tests/faults/subject.h"

namespace lumapool::test {

using Duration = Clock::duration;

inline constexpr std::chrono::seconds short_timeout{1};

struct TimedFailure {
  Duration took;
  std::string error;
};

struct Ending {
  Duration took;
  int exit_status;
};

struct Burst {
  Duration took;
  int connections;
};

/// How many of 20 queries fail, `pause` after the server has ended every session. It ends those of
/// other scenarios too, so it runs alone.
int failures_after_kill(const Contestant& contestant, Duration pause);

/// The time from the server's return to the first success, for a caller that never stops trying.
Duration recovery_after_outage(const Contestant& contestant, Duration outage);

/// A borrow with `short_timeout`, and a query with it, on a frozen network.
TimedFailure borrow_when_frozen(const Contestant& contestant);
TimedFailure query_when_frozen(const Contestant& contestant);

/// Closing an idle pool on a frozen network, to the end of the process.
Ending close_when_frozen(const Contestant& contestant);
/// The same without closing it, while it is stuck in a validation and a connect.
Ending exit_with_stuck_workers(const Contestant& contestant);

/// For each freeze of the idle connections, the time to the first success `pause` later.
std::vector<Duration> recoveries_after_freezes(const Contestant& contestant,
                                               const PoolOptions& options, int freezes,
                                               Duration pause);

/// From nothing until 10 borrowers each hold a connection.
Duration cold_start(const Contestant& contestant, std::chrono::milliseconds connect_time);
/// 50 short requests at once on a pool of 5 to 50.
Burst burst(const Contestant& contestant, std::chrono::milliseconds connect_time);

struct AbandonedTransaction {
  bool own_row_kept;
  bool next_row_kept;
};

/// On a pool of one, a borrower leaves BEGIN and an INSERT; the next one inserts too.
AbandonedTransaction leave_transaction_open(const Contestant& contestant);
/// The kinds of state, of four, that pass from one borrower to the next.
std::vector<std::string> leaked_state(const Contestant& contestant);

}  // namespace lumapool::test
