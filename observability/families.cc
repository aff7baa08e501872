// families.cc: the name, help and value of each metric.
#include "observability/families.h"

#include <algorithm>

#include "observability/family_writer.h"
#include "observability/status_json.h"

namespace lumapool::metrics::detail {
namespace {

using Seconds = std::chrono::duration<double>;
using State = ConnectionSnapshot::State;

constexpr std::size_t longest_sql_label = 256;

void write_connections_by_state(FamilyWriter& out, const Snapshot& pool) {
  for (std::size_t state = 0; state < connection_state_names.size(); ++state) {
    const auto count =
        std::ranges::count(pool.connections, static_cast<State>(state), &ConnectionSnapshot::state);
    out.gauge({"connections", "Open connections, by state."}, static_cast<double>(count),
              {{"state", std::string(connection_state_names[state])}});
  }
}

void write_connections_as_hikaricp(FamilyWriter& out, const Stats& stats) {
  out.gauge({"open_connections", "Open connections."}, stats.total);
  out.gauge({"active_connections", "Connections that are lent."}, stats.active);
  out.gauge({"idle_connections", "Connections that are not lent."}, stats.idle);
}

void write_lending(FamilyWriter& out, const Snapshot& pool) {
  Seconds longest_hold{};
  for (const ConnectionSnapshot& connection : pool.connections) {
    if (connection.state != State::active) continue;
    longest_hold = std::max(longest_hold, Seconds(connection.unchanged_for));
  }
  out.gauge({"max_connections", "The setting maximum_pool_size."}, pool.maximum_pool_size);
  out.gauge({"min_idle_connections", "The setting minimum_idle."}, pool.minimum_idle);
  out.gauge({"waiters", "Callers that wait for a connection."}, pool.stats.waiting);
  out.gauge({"suspended", "1 while the pool is suspended."}, pool.suspended ? 1 : 0);
  out.gauge({"longest_hold_seconds", "Age of the oldest lease."}, longest_hold.count());
  out.counter({"borrows_total", "Successful borrows."}, pool.stats.acquired);
  out.counter({"timeouts_total", "Borrows that timed out."}, pool.stats.timeouts);
  out.counter({"refusals_total", "Borrows refused for max_waiters."}, pool.counters.refusals);
  out.counter({"leaks_total", "Leases held past leak_detection_threshold."}, pool.counters.leaks);
  out.histogram({"wait_seconds", "How long successful borrows waited."}, pool.wait_time);
  out.histogram({"hold_seconds", "How long leases were held."}, pool.hold_time);
}

void write_upkeep(FamilyWriter& out, const Snapshot& pool) {
  const Counters& counters = pool.counters;
  out.gauge({"connects_in_progress", "Connects under way."}, pool.stats.opening);
  out.counter({"connections_opened_total", "Connections opened."}, pool.stats.opened);
  out.counter({"connect_failures_total", "Connects that failed."}, counters.connect_failures);
  out.histogram({"connect_seconds", "How long successful connects took."}, pool.connect_time);
  for (std::size_t reason = 0; reason < close_reason_names.size(); ++reason) {
    out.counter({"connections_closed_total", "Connections closed, by reason."},
                counters.closes[reason], {{"reason", std::string(close_reason_names[reason])}});
  }
  out.counter({"validations_total", "Validations and keepalives."}, counters.validations);
  out.counter({"resets_total", "Connections reset after a borrower."}, counters.resets);
  out.counter({"leftover_rollbacks_total", "Transactions that a borrower left open."},
              counters.rollbacks);
}

void write_sql_totals(FamilyWriter& out, const SqlTotals& sql) {
  out.histogram({"statement_seconds", "How long statements took."}, sql.statement_time);
  out.gauge({"statements_running", "Statements under way."}, sql.running);
  out.counter({"statement_errors_total", "Statements that failed."}, sql.errors);
  out.counter({"statement_rows_total", "Rows read or changed."}, sql.rows);
  out.counter({"statement_cache_hits_total", "Statements that were still prepared."},
              sql.cache_hits);
  out.counter({"statement_cache_misses_total", "Statements that could be kept, but were not."},
              sql.cache_misses);
  out.histogram({"transaction_seconds", "How long transactions were open."}, sql.transaction_time);
  constexpr Metric transactions{"transactions_total", "Transactions, by outcome."};
  out.counter(transactions, sql.commits, {{"outcome", "commit"}});
  out.counter(transactions, sql.rollbacks, {{"outcome", "rollback"}});
}

// The text is long, so one series carries it and the others only its id.
void write_statement(FamilyWriter& out, const StatementStatistics& statement) {
  const prometheus::ClientMetric::Label id{"sql_id", show_statement_id(statement.id)};
  out.gauge({"sql_info", "The text of one of the heaviest statements."}, 1,
            {id, {"sql", as_utf8(statement.fingerprint.substr(0, longest_sql_label))}});
  out.summary({"sql_seconds", "How long one statement's calls took."}, statement, {id});
  out.gauge({"sql_max_seconds", "One statement's longest call."},
            Seconds(statement.max_time).count(), {id});
  out.gauge({"sql_running", "One statement's calls under way."}, statement.running, {id});
  out.counter({"sql_errors_total", "One statement's failed calls."}, statement.errors, {id});
  out.counter({"sql_rows_total", "Rows that one statement read or changed."}, statement.rows, {id});
}

}  // namespace

std::vector<prometheus::MetricFamily> to_families(std::span<const Reading> pools,
                                                  const Options& options) {
  FamilyWriter out(options.names);
  for (const Reading& pool : pools) {
    out.set_pool(pool.pool_name);
    if (options.names == Names::lumapool) {
      write_connections_by_state(out, pool);
    } else {
      write_connections_as_hikaricp(out, pool.stats);
    }
    write_lending(out, pool);
    write_upkeep(out, pool);
    write_sql_totals(out, pool.sql);
    out.counter(
        {"fingerprints_dropped_total", "Statements that left the full table of statistics."},
        pool.dropped_fingerprints);
    const std::size_t shown = std::min(options.statement_series, pool.statements.size());
    for (const auto& statement : std::span(pool.statements).first(shown)) {
      write_statement(out, statement);
    }
  }
  return std::move(out).finish();
}

}  // namespace lumapool::metrics::detail
