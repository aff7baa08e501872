#include "core/statistics/statistics.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/statistics/meter.h"

namespace lumapool::detail {
namespace {

template <typename Item>
void remember(std::vector<Item>& latest_first, Item item) {
  if (latest_first.size() == Statistics::most_remembered) latest_first.pop_back();
  latest_first.insert(latest_first.begin(), std::move(item));
}

}  // namespace

void Statistics::set_slow_threshold(Duration threshold) noexcept {
  const bool wanted = threshold != Duration::zero();
  slow_from_.store(wanted ? threshold : Duration::max(), std::memory_order_relaxed);
  if (wanted) turn_on();
}

void Statistics::attach(const Meter& meter) {
  const std::scoped_lock lock(mutex_);
  meters_.insert(&meter);
}

void Statistics::detach(const Meter& meter) noexcept {
  const std::scoped_lock lock(mutex_);
  meters_.erase(&meter);
  meter.add_to(of_closed_connections_);
}

std::shared_ptr<Figures> Statistics::figures_of(std::uint64_t id, std::string fingerprint) {
  const std::scoped_lock lock(mutex_);
  if (std::shared_ptr<Figures> known = table_.find(id)) return known;
  if (table_.is_full()) {
    StatementTable::Ids running;
    for (const Meter* meter : meters_) running.insert(meter->activity().statement);
    table_.make_room(running);
  }
  return table_.add(id, std::move(fingerprint));
}

void Statistics::note_error(std::string_view message, std::string_view fingerprint) {
  if (!is_on()) return;
  const std::scoped_lock lock(mutex_);
  const auto same = std::ranges::find_if(errors_, [&](const RecentError& error) {
    return error.message == message && error.fingerprint == fingerprint;
  });
  if (same != errors_.end()) {
    std::rotate(errors_.begin(), same, same + 1);
  } else {
    remember(errors_, {.message = std::string(message), .fingerprint = std::string(fingerprint)});
  }
  ++errors_.front().count;
  errors_.front().last_seen = std::chrono::system_clock::now();
}

void Statistics::note_slow(const SlowStatement& statement) {
  {
    const std::scoped_lock lock(mutex_);
    remember(slow_, statement);
  }
  if (slow_log_) slow_log_(statement);
}

std::uint64_t Statistics::dropped_fingerprints() const {
  const std::scoped_lock lock(mutex_);
  return table_.dropped();
}

void Statistics::describe(Snapshot& pool, std::size_t most_statements) const {
  std::unordered_map<std::uint64_t, Meter::Activity> by_connection;
  StatementTable::Ids running;
  std::vector<std::shared_ptr<const Figures>> chosen;
  {
    const std::scoped_lock lock(mutex_);
    pool.sql = of_closed_connections_;
    for (const Meter* meter : meters_) {
      meter->add_to(pool.sql);
      const Meter::Activity activity = meter->activity();
      if (activity.statement == 0) continue;
      by_connection[activity.connection] = activity;
      running.insert(activity.statement);
    }
    chosen = table_.heaviest(most_statements, running);
    pool.recent_errors = errors_;
    pool.slow_statements = slow_;
  }
  pool.sql.running = static_cast<int>(running.size());
  for (const auto& figures : chosen) {
    pool.statements.push_back(figures->read());
    pool.statements.back().running = static_cast<int>(running.count(figures->id()));
  }
  const TimePoint now = monotonic_now();
  for (ConnectionSnapshot& connection : pool.connections) {
    const auto busy = by_connection.find(connection.id);
    if (busy == by_connection.end()) continue;
    connection.statement_id = busy->second.statement;
    connection.running_for = now - busy->second.since;
  }
}

}  // namespace lumapool::detail
