// engine_lending.cc: the borrows and returns that the fast path could not finish.
#include <fmt/format.h>

#include <algorithm>

#include "core/pool/diagnosis.h"
#include "core/pool/engine.h"
#include "core/pool/loan.h"
#include "core/sql/access.h"

namespace lumapool::detail {

namespace {

constexpr int crowd = 32;

}  // namespace

struct Engine::AsyncBorrow {
  Waiter waiter;
  AcquireCallback done;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
};

Entry* Engine::queue_for(const Wish& wish) {
  check_process();
  // The Pool may be destroyed the moment that closing it has woken this thread.
  const std::shared_ptr<Engine> alive = shared_from_this();
  Waiter waiter{.thread = this_thread_mark()};
  {
    const Lock lock(*this);
    enqueue(waiter, wish, read_clock());
  }
  if (!waiter.is(Waiter::finished)) wait_in_queue(waiter, wish.stop);
  return outcome_of(waiter);
}

void Engine::borrow_async(const Wish& wish, AcquireCallback done, std::shared_ptr<Relay> relay) {
  check_process();
  const auto borrow = std::make_shared<AsyncBorrow>();
  borrow->done = std::move(done);
  borrow->waiter.thread = borrow.get();
  Relay::Job deliver = [engine = shared_from_this(), borrow] {
    borrow->on_stop.reset();
    // As a holder's mark: a later waiter may get the borrow's address.
    borrow->waiter.thread = engine.get();
    Lease lease;
    std::exception_ptr failure;
    try {
      lease = Access::lease(engine->outcome_of(borrow->waiter));
    } catch (...) {
      failure = std::current_exception();
    }
    try {
      std::exchange(borrow->done, nullptr)(std::move(lease), failure);
    } catch (...) {
      engine->log_.write(LogLevel::error, "the callback of acquire_async threw an exception");
    }
  };
  borrow->waiter.on_finished = [this, deliver = std::move(deliver), relay = std::move(relay)] {
    if (!relay || !relay->post(deliver)) runtime_->post(Lane::callback, deliver);
  };
  // A stop that comes before the waiter is queued finds nothing to do, and enqueue() sees it.
  borrow->on_stop.emplace(wish.stop, [this, waiter = &borrow->waiter] {
    const Lock lock(*this);
    if (waiter->is_queued()) cancel(*waiter);
  });
  const Lock lock(*this);
  enqueue(borrow->waiter, wish, read_clock());
  if (borrow->waiter.is_queued()) wake_by(borrow->waiter.deadline);
}

void Engine::enqueue(Waiter& waiter, const Wish& wish, TimePoint now) {
  const Duration usual = wish.patient ? config_->connection_timeout : config_->validation_timeout;
  waiter.where = wish.where;
  waiter.patient = wish.patient;
  waiter.since = now;
  waiter.deadline = after(now, wish.timeout.value_or(usual));
  awake_ = true;
  const int others = bag_.waiters().size();
  bag_.waiters().push(waiter);

  if (closed_) {
    bag_.dismiss(waiter, closed_error());
  } else if (wish.stop.stop_requested()) {
    cancel(waiter);
  } else {
    contend(waiter, now);
  }
  if (!waiter.is_queued() || !waiter.patient) return;
  if (config_->max_waiters > 0 && others >= config_->max_waiters) {
    ++counters_.refusals;
    bag_.dismiss(waiter, std::make_exception_ptr(OverloadError(fmt::format(
                             "pool '{}': refused, as {} callers already wait and max_waiters is {}",
                             config_->pool_name, others, config_->max_waiters))));
    return;
  }
  warn_of_deadlock(waiter, now);
}

void Engine::contend(Waiter& waiter, TimePoint now) {
  bag_.try_or_sleep(waiter, now);
  wake_by(supply(now));
}

void Engine::wait_in_queue(Waiter& waiter, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] {
    const Lock lock(*this);
    if (waiter.is_queued()) cancel(waiter);
  });
  for (TimePoint until = waiter.deadline;;) {
    sleep_on(waiter.signal, until);
    if (waiter.is(Waiter::finished)) return;
    const Lock lock(*this);
    const TimePoint now = read_clock();
    if (waiter.is(Waiter::roused) || bag_.naps(waiter)) contend(waiter, now);
    if (waiter.is_queued() && now >= waiter.deadline) time_out(waiter, now);
    until =
        std::min(waiter.deadline, bag_.naps(waiter) ? monotonic_now() + Overtaking::nap : never);
  }
}

void Engine::time_out(Waiter& waiter, TimePoint now) {
  if (bag_.serve_at_last_look(waiter)) return;
  if (!waiter.patient) {
    bag_.dismiss(waiter, nullptr);
    return;
  }
  ++totals_.timeouts;
  statistics_->note_error(fmt::format("the borrow at {} timed out", show_place(waiter.where)));

  // A crowd that times out together shares one look at the pool, or the last would be late.
  if (now >= crowds_reason_until_) {
    crowds_reason_ = explain_shortage(describe(now));
    if (bag_.waiters().size() > crowd) crowds_reason_until_ = now + tick_length;
  }
  const std::string why = fmt::format("pool '{}': no connection after {}; {}", config_->pool_name,
                                      show_elapsed(now - waiter.since), crowds_reason_);
  bag_.dismiss(waiter, std::make_exception_ptr(TimeoutError(why)));
}

void Engine::cancel(Waiter& waiter) {
  bag_.dismiss(waiter, std::make_exception_ptr(CancelledError(fmt::format(
                           "pool '{}': the borrow was cancelled", config_->pool_name))));
}

Entry* Engine::outcome_of(Waiter& waiter) {
  if (waiter.failure) std::rethrow_exception(std::exchange(waiter.failure, nullptr));
  if (waiter.granted == nullptr) return nullptr;
  wait_time_.record(runtime_->now() - waiter.since);  // First: see describe().
  mark_lent(*waiter.granted, waiter.where, waiter.thread);
  return waiter.granted;
}

// A lease may have moved to another thread, so this is a warning and the wait goes on.
void Engine::warn_of_deadlock(const Waiter& waiter, TimePoint now) {
  if (room() > 0 || now < next_deadlock_warning_) return;
  const bool holds_one = std::ranges::any_of(members_, [&](const auto& item) {
    return item.second.entry->holder.load(std::memory_order_relaxed) == waiter.thread;
  });
  if (!holds_one) return;
  const Snapshot pool = describe(now);
  if (!is_deadlocked(pool)) return;
  next_deadlock_warning_ = now + std::chrono::seconds(1);
  log_.write(LogLevel::warning,
             fmt::format("{} has to wait. {}", show_place(waiter.where), explain_deadlock(pool)));
}

void Engine::give_back_with_care(Entry& entry) noexcept {
  if (Loan::is_loan(entry)) {
    Loan::release(entry);
    return;
  }
  entry.needs_care = false;
  if (entry.lent_cycles != 0) {
    entry.member->hold_time.record_alone(since_cycles(std::exchange(entry.lent_cycles, 0)));
  }
  const bool clean = entry.connection->end_borrow();
  if (!clean || !put_back(entry)) entry.member->engine->take_back(entry, !clean);
}

void Engine::take_back(Entry& entry, bool dirty) noexcept {
  if (is_inherited()) return;
  const Lock lock(*this);
  const TimePoint now = read_clock();
  Member& member = *entry.member;
  bag_.reserve_held(entry);
  entry.holder.store(nullptr, std::memory_order_relaxed);
  entry.last_used.store(now, std::memory_order_relaxed);
  member.dirty = dirty;
  if (std::exchange(member.reported_as_leak, false)) {
    log_.write(LogLevel::info, fmt::format("the connection borrowed at {} has come back",
                                           show_place(entry.borrowed_at)));
  }
  settle(member, now);
  wake_by(supply(now));
}

void Engine::discard(Entry& entry) noexcept {
  if (is_inherited()) return;
  const Lock lock(*this);
  entry.member->retiring = CloseReason::discarded;
  entry.attention |= attention::recalled;
}

}  // namespace lumapool::detail
