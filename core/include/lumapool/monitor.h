// monitor.h: everything that a pool knows about itself, for metrics and status pages.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "lumapool/pool.h"
#include "lumapool/sql_statistics.h"

namespace lumapool {

/// Counts durations in fixed buckets.
struct Histogram {
  /// The buckets' inclusive upper bounds, in nanoseconds. A last bucket takes the rest.
  static constexpr auto bounds = std::to_array<std::int64_t>(
      {1'000,         10'000,        100'000,        250'000,        500'000,
       1'000'000,     2'500'000,     5'000'000,      10'000'000,     25'000'000,
       50'000'000,    100'000'000,   250'000'000,    500'000'000,    1'000'000'000,
       2'500'000'000, 5'000'000'000, 10'000'000'000, 30'000'000'000, 60'000'000'000});

  std::array<std::uint64_t, bounds.size() + 1> counts{};  ///< For each bucket, not cumulative.
  std::chrono::duration<double> sum{};

  [[nodiscard]] std::uint64_t count() const { return std::reduce(counts.begin(), counts.end()); }
};

enum class CloseReason : std::uint8_t {
  lifetime,
  idle,
  lost,          ///< The server hung up, or a statement or validation met a connection error.
  unresponsive,  ///< A validation or cleaning passed `validation_timeout`.
  wrong_role,
  unclean,  ///< Its state could not be reset.
  evicted,
  discarded,
  pool_closed,
};
inline constexpr auto close_reason_names =
    std::to_array<std::string_view>({"lifetime", "idle", "lost", "unresponsive", "wrong_role",
                                     "unclean", "evicted", "discarded", "pool_closed"});

/// Counts since the pool's start.
struct Counters {
  std::uint64_t connect_failures = 0;
  std::uint64_t validations = 0;
  std::uint64_t resets = 0;
  std::uint64_t rollbacks = 0;  ///< Of transactions that a borrower left open.
  std::uint64_t leaks = 0;
  std::uint64_t refusals = 0;  ///< Borrows refused for `max_waiters`.
  std::array<std::uint64_t, close_reason_names.size()> closes{};
};

/// Of all statements and transactions, since statistics were turned on.
struct SqlTotals {
  Histogram statement_time;
  Histogram transaction_time;
  int running = 0;
  std::uint64_t errors = 0;
  std::uint64_t rows = 0;          ///< Read or changed.
  std::uint64_t cache_hits = 0;    ///< Statements that were still prepared.
  std::uint64_t cache_misses = 0;  ///< Statements that were prepared, to be kept.
  std::uint64_t commits = 0;
  std::uint64_t rollbacks = 0;  ///< With the transactions that were lost with their connection.
};

/// One open connection.
struct ConnectionSnapshot {
  enum class State : std::uint8_t { idle, active, validating, cleaning };

  std::uint64_t id = 0;
  State state = State::idle;
  std::chrono::nanoseconds age{};
  /// Since its last borrow or return. It may be too long by 50 ms.
  std::chrono::nanoseconds unchanged_for{};
  std::uint64_t borrows = 0;
  std::source_location borrowed_at{};  ///< While active.
  bool holder_is_waiting = false;      ///< The thread that borrowed it waits for another.
  std::uint64_t statement_id = 0;      ///< Of the statement that it is running, or 0.
  std::chrono::nanoseconds running_for{};
};

inline constexpr auto connection_state_names =
    std::to_array<std::string_view>({"idle", "active", "validating", "cleaning"});

/// A copy of a pool's state, which lasts beyond it. Holds no password, bound value or SQL literal.
struct Snapshot {
  std::string pool_name;
  int maximum_pool_size = 0;
  int minimum_idle = 0;
  bool suspended = false;
  Stats stats;
  Counters counters;
  Histogram wait_time;  ///< Of successful borrows.
  Histogram hold_time;  ///< Since statistics were turned on.
  Histogram connect_time;
  std::vector<ConnectionSnapshot> connections;
  std::string connect_error;  ///< Why connects are failing, if they are.

  SqlTotals sql;
  std::vector<StatementStatistics> statements;  ///< By total time, the longest first.
  std::vector<SlowStatement> slow_statements;   ///< The latest first.
  std::vector<RecentError> recent_errors;       ///< The latest first.
};

/// Watches a pool without keeping it alive, and turns its statistics on. Safe from any thread.
/// No member throws, even once the pool is closed or gone.
class LUMAPOOL_API Monitor {
 public:
  explicit Monitor(Pool& pool);

  /// Every Pool of the process. From the first call on, new pools keep statistics from their start.
  static std::vector<Monitor> all();
  /// The pools that serve this one's replica transactions. They exist from the first of those.
  [[nodiscard]] std::vector<Monitor> replicas() const;

  /// Tells pools apart, as names may not. Later pools have greater ones.
  [[nodiscard]] std::uint64_t pool_id() const { return id_; }
  /// Whether the pool and its last lease have been destroyed.
  [[nodiscard]] bool is_gone() const { return engine_.expired(); }

  /// Nothing once the pool is closed. It touches no connection. Statements that are running come
  /// after the `most_statements` heaviest, if they are not among them.
  [[nodiscard]] std::optional<Snapshot> snapshot(
      std::size_t most_statements = std::numeric_limits<std::size_t>::max()) const;
  /// How often a fingerprint has left the full table of statements. 0 once the pool is gone.
  [[nodiscard]] std::uint64_t dropped_fingerprints() const;

 private:
  friend class Pool;

  Monitor(const std::shared_ptr<detail::Engine>& engine,
          const std::shared_ptr<detail::Replicas>& replicas);
  static void enrol(Pool& pool);
  void turn_on() const;
  [[nodiscard]] std::vector<std::shared_ptr<detail::Engine>> replica_engines() const;

  std::uint64_t id_;
  std::weak_ptr<detail::Engine> engine_;
  std::weak_ptr<detail::Replicas> replicas_;
};

}  // namespace lumapool
