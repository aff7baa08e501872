// status_json.cc: the key of each figure in /status.json.
#include "observability/status_json.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace lumapool::metrics::detail {
namespace {

using Json = nlohmann::json;

double seconds(std::chrono::duration<double> length) { return length.count(); }
double seconds(std::chrono::system_clock::time_point time) {
  return seconds(time.time_since_epoch());
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json describe(const std::source_location& place) {
  if (place.line() == 0) return nullptr;
  return {{"file", place.file_name()}, {"line", place.line()}, {"function", place.function_name()}};
}

Json describe(const Histogram& histogram) {
  return {{"count", histogram.count()},
          {"sum_seconds", seconds(histogram.sum)},
          {"buckets", histogram.counts}};
}

Json describe(const ConnectionSnapshot& connection) {
  Json json{{"id", connection.id},
            {"state", connection_state_names[static_cast<std::size_t>(connection.state)]},
            {"age_seconds", seconds(connection.age)},
            {"unchanged_seconds", seconds(connection.unchanged_for)},
            {"borrows", connection.borrows}};
  if (connection.state == ConnectionSnapshot::State::active) {
    json["borrowed_at"] = describe(connection.borrowed_at);
    json["holder_is_waiting"] = connection.holder_is_waiting;
  }
  if (connection.statement_id != 0) {
    json["statement_id"] = show_statement_id(connection.statement_id);
    json["running_seconds"] = seconds(connection.running_for);
  }
  return json;
}

Json describe(const StatementStatistics& statement) {
  return {{"id", show_statement_id(statement.id)},
          {"sql", statement.fingerprint},
          {"calls", statement.calls},
          {"errors", statement.errors},
          {"rows", statement.rows},
          {"running", statement.running},
          {"total_seconds", seconds(statement.total_time)},
          {"p50_seconds", seconds(statement.p50)},
          {"p95_seconds", seconds(statement.p95)},
          {"p99_seconds", seconds(statement.p99)},
          {"max_seconds", seconds(statement.max_time)}};
}

Json describe(const SlowStatement& slow) {
  return {{"time", seconds(slow.ended)},
          {"seconds", seconds(slow.took)},
          {"rows", slow.rows},
          {"sql", slow.fingerprint},
          {"borrowed_at", describe(slow.borrowed_at)}};
}

Json describe(const RecentError& error) {
  return {{"time", seconds(error.last_seen)},
          {"count", error.count},
          {"message", error.message},
          {"sql", error.fingerprint}};
}

template <typename Item>
Json describe(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json describe(const Reading& pool) {
  Json closes;
  for (std::size_t reason = 0; reason < close_reason_names.size(); ++reason) {
    closes[close_reason_names[reason]] = pool.counters.closes[reason];
  }
  return {{"name", pool.pool_name},
          {"maximum_pool_size", pool.maximum_pool_size},
          {"minimum_idle", pool.minimum_idle},
          {"suspended", pool.suspended},
          {"connect_error", pool.connect_error},
          {"total", pool.stats.total},
          {"idle", pool.stats.idle},
          {"active", pool.stats.active},
          {"waiting", pool.stats.waiting},
          {"opening", pool.stats.opening},
          {"borrows", pool.stats.acquired},
          {"timeouts", pool.stats.timeouts},
          {"refusals", pool.counters.refusals},
          {"opened", pool.stats.opened},
          {"closed", closes},
          {"connect_failures", pool.counters.connect_failures},
          {"validations", pool.counters.validations},
          {"resets", pool.counters.resets},
          {"leftover_rollbacks", pool.counters.rollbacks},
          {"leaks", pool.counters.leaks},
          {"statements_running", pool.sql.running},
          {"statement_errors", pool.sql.errors},
          {"statement_rows", pool.sql.rows},
          {"statement_cache_hits", pool.sql.cache_hits},
          {"statement_cache_misses", pool.sql.cache_misses},
          {"fingerprints_dropped", pool.dropped_fingerprints},
          {"commits", pool.sql.commits},
          {"rollbacks", pool.sql.rollbacks},
          {"wait_time", describe(pool.wait_time)},
          {"hold_time", describe(pool.hold_time)},
          {"connect_time", describe(pool.connect_time)},
          {"statement_time", describe(pool.sql.statement_time)},
          {"transaction_time", describe(pool.sql.transaction_time)},
          {"connections", describe(pool.connections)},
          {"statements", describe(pool.statements)},
          {"slow_statements", describe(pool.slow_statements)},
          {"recent_errors", describe(pool.recent_errors)}};
}

}  // namespace

std::string to_status_json(std::span<const Reading> pools,
                           std::chrono::system_clock::time_point now) {
  Json status{{"time", seconds(now)}, {"pools", Json::array()}};
  for (const std::int64_t bound : Histogram::bounds) {
    status["bucket_bounds_seconds"].push_back(seconds(std::chrono::nanoseconds(bound)));
  }
  for (const Reading& pool : pools) status["pools"].push_back(describe(pool));
  return dump(status);
}

std::string as_utf8(const std::string& text) { return Json::parse(dump(text)); }

std::string show_statement_id(std::uint64_t id) { return fmt::format("{:016x}", id); }

}  // namespace lumapool::metrics::detail
