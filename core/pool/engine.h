// engine.h: the state behind a Pool. It lives until its last connection and worker are gone.
//
//   engine.cc          start, settings, close
//   engine_lending.cc  borrows and returns that need the lock
//   engine_supply.cc   opening connections
//   engine_care.cc     validating, cleaning and retiring them
//   engine_upkeep.cc   the housekeeper
//   engine_lookout.cc  a frozen primary, under load
//   engine_report.cc   figures
//
// One lock guards the bookkeeping. No driver and no callback is ever called under it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "core/bag/concurrent_bag.h"
#include "core/bag/fast_list.h"
#include "core/pool/chores.h"
#include "core/pool/dialer.h"
#include "core/pool/log.h"
#include "core/pool/member.h"
#include "core/pool/relay.h"
#include "core/pool/runtime.h"

namespace lumapool::detail {

struct Wish {
  std::source_location where{};
  std::optional<Duration> timeout{};  // Else the setting's.
  std::stop_token stop{};
  bool patient = true;
};

class Engine final : public ConnectionHost, public std::enable_shared_from_this<Engine> {
 public:
  using DriverFinder = std::function<lumapool_driver(std::string_view url)>;

  // Checks the settings and, unless they say lazy, opens the first connection.
  static std::shared_ptr<Engine> start(Config config, std::unique_ptr<Runtime> runtime,
                                       DriverFinder find_driver);
  static std::shared_ptr<Engine> start(Config config);
  Engine(Config config, std::unique_ptr<Runtime> runtime, DriverFinder find_driver);

  // The fast path: null unless this thread's latest entry is idle.
  Entry* borrow_latest(std::source_location where) noexcept {
    Entry* entry = bag_.borrow_latest();
    if (entry != nullptr) [[likely]]
      mark_lent(*entry, where, this_thread_mark());
    return entry;
  }
  // Null only for an impatient wish.
  Entry* borrow(const Wish& wish) {
    Entry* entry = wish.stop.stop_requested() ? nullptr : bag_.borrow_any();
    if (entry == nullptr) return queue_for(wish);
    mark_lent(*entry, wish.where, this_thread_mark());
    return entry;
  }
  // `done` runs on the relay's threads while it takes jobs, and else on the pool's own.
  void borrow_async(const Wish& wish, AcquireCallback done, std::shared_ptr<Relay> relay = {});

  static void give_back(Entry& entry) noexcept {
    if (entry.needs_care) [[unlikely]] {
      give_back_with_care(entry);
    } else if (!put_back(entry)) [[unlikely]] {
      entry.member->engine->take_back(entry, false);
    }
  }
  void discard(Entry& entry) noexcept;

  void reconfigure(Config config);
  void soft_evict();
  void set_suspended(bool suspended);
  void close(Duration longest_wait) noexcept;

  [[nodiscard]] std::shared_ptr<const Config> config() const;
  [[nodiscard]] Stats stats() const;
  [[nodiscard]] std::optional<Snapshot> snapshot() const;
  // The URL that new connections go to.
  [[nodiscard]] std::string current_url() const;
  void keep_statistics();
  [[nodiscard]] std::uint64_t id() const { return id_; }
  Log& log() { return log_; }
  [[nodiscard]] bool is_inherited() const noexcept { return process_.is_inherited(); }

  [[nodiscard]] Duration statement_timeout() const noexcept override {
    return statement_timeout_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] std::shared_ptr<Statistics> statistics() const override { return statistics_; }
  [[nodiscard]] bool may_call_back() const noexcept override { return !close_ended_; }
  void wake_by(TimePoint deadline) noexcept override;
  void run_on_worker(std::function<void()> job) override;
  void cancel_on_worker(std::shared_ptr<Executor> executor) override;
  void on_connection_lost(Evidence evidence) override;
  void on_read_only_error() override;

 private:
  class Lock;
  struct AsyncBorrow;
  using Sources = std::vector<std::shared_ptr<const Source>>;

  void mark_lent(Entry& entry, std::source_location where, const void* holder) noexcept {
    add_alone(entry.borrows, 1);
    entry.last_used.store(tick_.load(std::memory_order_relaxed), std::memory_order_relaxed);
    entry.borrowed_at.store(where, std::memory_order_relaxed);
    entry.holder.store(holder, std::memory_order_release);
    if (keeps_statistics_.load(std::memory_order_relaxed)) [[unlikely]] {
      entry.lent_cycles = cycles();
      entry.needs_care = true;
    }
  }
  static bool put_back(Entry& entry) noexcept {
    entry.holder.store(nullptr, std::memory_order_relaxed);
    entry.last_used.store(entry.tick->load(std::memory_order_relaxed), std::memory_order_relaxed);
    return ConcurrentBag::give_back(entry);
  }
  static void give_back_with_care(Entry& entry) noexcept;

  // Below here, a function that takes `now` needs the lock.

  // engine.cc
  [[nodiscard]] Sources sources_for(const Config& config, const Sources& known) const;
  void await_first_connection();
  void check_process() const;
  [[nodiscard]] std::exception_ptr closed_error() const;
  TimePoint read_clock();

  // engine_lending.cc
  Entry* queue_for(const Wish& wish);
  void enqueue(Waiter& waiter, const Wish& wish, TimePoint now);
  void wait_in_queue(Waiter& waiter, const std::stop_token& stop);
  void contend(Waiter& waiter, TimePoint now);
  void time_out(Waiter& waiter, TimePoint now);
  void cancel(Waiter& waiter);
  Entry* outcome_of(Waiter& waiter);
  void warn_of_deadlock(const Waiter& waiter, TimePoint now);
  void take_back(Entry& entry, bool dirty) noexcept;

  // engine_supply.cc
  TimePoint supply(TimePoint now);
  TimePoint take_census(Census& census, TimePoint now) const;
  [[nodiscard]] bool is_awaited() const { return starting_ || bag_.waiters().size() > 0; }
  void dial(const Dialer::Attempt& attempt);
  void on_opened(const Dialer::Attempt& attempt, std::shared_ptr<Connection>& connection,
                 TimePoint now);
  void on_open_failed(const Dialer::Attempt& attempt, const Opening& opening, TimePoint now);
  void admit(std::shared_ptr<Connection> connection, TimePoint now);
  [[nodiscard]] int room() const {
    return config_->maximum_pool_size - static_cast<int>(members_.size()) + cut_loose_;
  }

  // engine_care.cc
  void settle(Member& member, TimePoint now);
  void recall(const std::vector<Member*>& members, TimePoint now);
  std::vector<Member*> members_where(const std::function<bool(Member&)>& chosen);
  void retire_where(CloseReason reason, const std::function<bool(Member&)>& chosen, TimePoint now);
  void suspect_all(Evidence evidence, TimePoint now);
  void set_phase(Member& member, Phase phase, TimePoint now);
  void start_chore(Member& member, Phase phase, TimePoint now);
  void do_chore(std::uint64_t id, Phase phase);
  void on_chore_done(Member& member, const ChoreOutcome& outcome, TimePoint now);
  void retire(Member& member, CloseReason reason, TimePoint now);
  void abandon(Member& member, TimePoint now);
  void count_as_closed(Member& member, CloseReason reason);
  void remove(Member& member);

  // engine_upkeep.cc
  std::optional<TimePoint> keep_house(std::span<const std::uint64_t> hung_up);
  void notice_hang_ups(std::span<const std::uint64_t> ids, TimePoint now);
  void notice_clock_jump(TimePoint now);
  void abandon_overdue_chores(TimePoint now);
  TimePoint review_members(TimePoint now);
  TimePoint review_lent(Member& member, std::vector<Member*>& wanted, TimePoint now);
  TimePoint review_idle(Member& member, int& surplus, std::vector<Member*>& wanted, TimePoint now);
  TimePoint expire_async_waiters(TimePoint now);
  [[nodiscard]] TimePoint end_of_life(const Member& member) const;

  // engine_lookout.cc
  TimePoint look_out(TimePoint now);
  void ask_role(const std::shared_ptr<const Source>& source);
  void cut_loose_the_stuck(const Source& silent);

  // engine_report.cc
  void log_slow_statements();
  [[nodiscard]] Stats count() const;
  [[nodiscard]] Snapshot describe(TimePoint now) const;

  // Read by every borrow, and written a few times a second at most.
  alignas(128) std::atomic<TimePoint> tick_;
  std::atomic<bool> keeps_statistics_{false};
  std::atomic<Duration> statement_timeout_{};
  ProcessMark process_;
  ConcurrentBag bag_;

  std::unique_ptr<Runtime> runtime_;
  DriverFinder find_driver_;
  std::atomic<TimePoint> next_housekeeping_{TimePoint::min()};
  LiveHistogram wait_time_;  // Of the borrows that queued.
  static inline std::atomic<std::uint64_t> engines_made{0};
  const std::uint64_t id_ = ++engines_made;
  const std::shared_ptr<Statistics> statistics_ = std::make_shared<Statistics>();

  mutable std::mutex mutex_;
  std::shared_ptr<const Config> config_;
  Log log_;
  Sources sources_;
  Dialer dialer_;
  std::atomic<std::uint64_t> generation_{0};  // Of sources_. Changes under the lock.
  std::map<std::uint64_t, Member> members_;
  std::set<std::pair<TimePoint, std::uint64_t>> resting_;  // By last use.
  FastList<Member*> in_chores_;

  bool awake_ = false;  // A lazy pool sleeps until its first borrow.
  bool starting_ = false;
  bool suspended_ = false;
  bool closed_ = false;
  std::atomic<bool> close_ended_{false};
  int growth_ = initial_growth;
  TimePoint last_validated_{};
  int early_hang_ups_ = 0;  // In a row.
  TimePoint refill_paused_until_{};
  TimePoint spares_from_{};
  TimePoint next_look_{};
  FastList<const Source*> being_asked_;
  bool primary_has_rival_ = false;
  int cut_loose_ = 0;
  std::condition_variable progress_;  // A connect or the close has ended.
  std::exception_ptr connect_error_;
  std::vector<std::string> connect_problems_;  // For each server.
  bool login_refused_ = false;
  TimePoint next_connect_warning_ = TimePoint::min();
  TimePoint next_deadlock_warning_ = TimePoint::min();
  std::string crowds_reason_;
  TimePoint crowds_reason_until_{};
  ClockOffsets offsets_;
  std::minstd_rand random_{std::random_device()()};

  Stats totals_;  // Its counts, with the borrows of closed connections only.
  Counters counters_;
  mutable std::uint64_t unqueued_borrows_ = 0;  // The most that a snapshot has found.
  Histogram closed_hold_time_;
  LiveHistogram connect_time_;
};

// The pool's lock. As it ends, it wakes the waiters that were served under it.
class Engine::Lock {
 public:
  explicit Lock(Engine& engine) : engine_(engine), lock_(engine.mutex_) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    const std::vector<const Signal*> wake_ups = engine_.bag_.waiters().take_wake_ups();
    lock_.unlock();  // From here on the engine may be gone.
    for (const Signal* signal : wake_ups) wake_sleeper(signal);
  }

  std::unique_lock<std::mutex>& native() { return lock_; }

 private:
  Engine& engine_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace lumapool::detail
