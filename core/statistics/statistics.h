// statistics.h: one pool's record of its SQL. Each connection's Meter writes to it.
//
// Its lock is taken for a fingerprint that is new to a connection, an error, a slow statement, and
// a reading. Nothing else is called under it, so it may be taken under the pool's lock.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/statistics/statement_table.h"
#include "lumapool/monitor.h"

namespace lumapool::detail {

class Meter;

class Statistics {
 public:
  using SlowLog = std::function<void(const SlowStatement&)>;
  static constexpr std::size_t most_remembered = 50;  // Errors, and slow statements.

  // Before the first Meter is made. It is called on the statement's thread, and must not block.
  void log_slow_statements_to(SlowLog log) { slow_log_ = std::move(log); }
  void turn_on() noexcept { on_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool is_on() const noexcept { return on_.load(std::memory_order_relaxed); }
  // Zero is off. Anything else turns statistics on.
  void set_slow_threshold(Duration threshold) noexcept;

  // `message` must hold no password, value or literal.
  void note_error(std::string_view message, std::string_view fingerprint = {});

  // Fills in the snapshot's SQL, and what each of its connections is running.
  void describe(Snapshot& pool, std::size_t most_statements) const;
  [[nodiscard]] std::uint64_t dropped_fingerprints() const;

  // For meters.
  void attach(const Meter& meter);
  void detach(const Meter& meter) noexcept;
  std::shared_ptr<Figures> figures_of(std::uint64_t id, std::string fingerprint);
  [[nodiscard]] bool is_slow(Duration took) const noexcept {
    return took >= slow_from_.load(std::memory_order_relaxed);
  }
  void note_slow(const SlowStatement& statement);

 private:
  std::atomic<bool> on_{false};
  std::atomic<Duration> slow_from_{Duration::max()};
  SlowLog slow_log_;

  mutable std::mutex mutex_;
  std::unordered_set<const Meter*> meters_;
  SqlTotals of_closed_connections_;
  StatementTable table_;
  std::vector<RecentError> errors_;  // The latest first, as in slow_.
  std::vector<SlowStatement> slow_;
};

}  // namespace lumapool::detail
