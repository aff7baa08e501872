// engine_report.cc: a pool's figures, summed from its entries when somebody asks.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/pool/diagnosis.h"
#include "core/pool/engine.h"

namespace lumapool::detail {
namespace {

ConnectionSnapshot::State state_of(const Member& member) {
  using enum ConnectionSnapshot::State;
  if (member.phase == Phase::validating) return validating;
  if (member.phase == Phase::cleaning) return cleaning;
  return member.entry->current_state() == EntryState::in_use ? active : idle;
}

}  // namespace

void Engine::keep_statistics() {
  nanoseconds_per_cycle();  // Calibrated now, and not in the first return.
  // Every borrow reads the line, so it is not written at each scrape.
  if (!keeps_statistics_) keeps_statistics_ = true;
  if (!statistics_->is_on()) statistics_->turn_on();
}

void Engine::log_slow_statements() {
  // A statement whose worker was left behind may end after the engine has.
  statistics_->log_slow_statements_to([weak = weak_from_this()](const SlowStatement& slow) {
    const std::shared_ptr<Engine> engine = weak.lock();
    if (!engine) return;
    const std::string place =
        slow.borrowed_at.line() == 0 ? "" : ", borrowed at " + show_place(slow.borrowed_at);
    engine->log_.write(LogLevel::warning,
                       fmt::format("slow statement ({}, rows: {}{}): {}", show_elapsed(slow.took),
                                   slow.rows, place, slow.fingerprint));
  });
}

Stats Engine::stats() const {
  check_process();
  const std::scoped_lock lock(mutex_);
  return count();
}

std::optional<Snapshot> Engine::snapshot() const {
  if (is_inherited()) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (closed_) return std::nullopt;
  return describe(runtime_->now());
}

Stats Engine::count() const {
  Stats stats = totals_;
  for (const auto& [id, member] : members_) {
    if (member.phase == Phase::closing) continue;
    ++stats.total;
    ++(state_of(member) == ConnectionSnapshot::State::active ? stats.active : stats.idle);
    stats.acquired += member.entry->borrows.load(std::memory_order_acquire);  // See add_alone.
  }
  stats.waiting = bag_.waiters().size();
  stats.opening = closed_ ? 0 : dialer_.under_way();
  return stats;
}

Snapshot Engine::describe(TimePoint now) const {
  Snapshot pool;
  pool.pool_name = config_->pool_name;
  pool.maximum_pool_size = config_->maximum_pool_size;
  pool.minimum_idle = config_->minimum_idle;
  pool.suspended = suspended_;
  pool.stats = count();
  pool.counters = counters_;
  pool.hold_time = closed_hold_time_;
  connect_time_.add_to(pool.connect_time);

  // The borrows that never queued count nothing but themselves, and did not wait.
  // One that queued is timed before it is counted, so the difference may be too low but never too
  // high. Keeping the highest stops the bucket from falling, which would look like a restart.
  wait_time_.add_to(pool.wait_time);
  const std::uint64_t queued = std::min(pool.wait_time.count(), pool.stats.acquired);
  unqueued_borrows_ = std::max(unqueued_borrows_, pool.stats.acquired - queued);
  pool.wait_time.counts.front() += unqueued_borrows_;

  std::vector<std::string> problems = connect_problems_;
  std::erase(problems, "");
  pool.connect_error = fmt::to_string(fmt::join(problems, "; "));

  std::unordered_set<const void*> waiting_threads;
  for (const Waiter* waiter : bag_.waiters().all()) waiting_threads.insert(waiter->thread);
  for (const auto& [id, member] : members_) {
    if (member.phase == Phase::closing) continue;
    const Entry& entry = *member.entry;
    const void* holder = entry.holder.load(std::memory_order_acquire);
    member.hold_time.add_to(pool.hold_time);
    pool.connections.push_back(
        {.id = id,
         .state = state_of(member),
         .age = now - member.born,
         .unchanged_for = now - entry.last_used.load(std::memory_order_relaxed),
         .borrows = entry.borrows.load(std::memory_order_relaxed),
         .borrowed_at = entry.borrowed_at.load(std::memory_order_relaxed),
         .holder_is_waiting = waiting_threads.contains(holder)});
  }
  return pool;
}

}  // namespace lumapool::detail
