// engine_supply.cc: provides connections for those who wait, and for minimum_idle.
#include <fmt/format.h>

#include <algorithm>

#include "core/config/secrets.h"
#include "core/config/settings.h"
#include "core/platform/exit.h"
#include "core/pool/engine.h"

namespace lumapool::detail {
namespace {

constexpr std::chrono::seconds between_connect_warnings{10};

template <typename Predicate>
void dismiss_where(ConcurrentBag& bag, const std::exception_ptr& failure, const Predicate& chosen) {
  const std::list<Waiter*>& queue = bag.waiters().all();
  // From the start each time, as dismissing one waiter can serve another.
  for (auto next = queue.end(); (next = std::ranges::find_if(queue, chosen)) != queue.end();) {
    if (!bag.serve_at_last_look(**next)) bag.dismiss(**next, failure);
  }
}

}  // namespace

// Returns when to look again, though nothing else should happen.
TimePoint Engine::supply(TimePoint now) {
  WaiterQueue& waiters = bag_.waiters();
  const bool runs = awake_ && !closed_ && !suspended_;
  TimePoint look_again = never;
  if (runs && (room() > 0 || !resting_.empty() || primary_has_rival_)) {
    Census census;
    look_again = take_census(census, now);
    const Supply supply = plan_supply(census);
    for (int started = 0; started < supply.validations; ++started) {
      start_chore(members_.at(resting_.rbegin()->second), Phase::validating, now);
    }
    const int proofs = primary_has_rival_ ? 1 : 0;
    const bool insists = config_->fail_fast && waiters.size() > 0;
    const Dialer::Plan plan =
        dialer_.plan({.connects = std::max(supply.connects, proofs),
                      .room = std::max(room(), proofs),
                      .someone_waits = is_awaited() || primary_has_rival_,
                      .connection_timeout = config_->connection_timeout,
                      .insist_since = insists ? waiters.oldest()->since : TimePoint::min()},
                     now);
    for (const Dialer::Attempt& attempt : plan.start) dial(attempt);
    look_again = std::min(look_again, plan.look_again);
  }
  if (waiters.impatient() > 0) {
    const bool more_will_come =
        runs &&
        (!in_chores_.empty() || (room() > 0 && dialer_.all_failed_since() == TimePoint::min()));
    if (!more_will_come) {
      dismiss_where(bag_, nullptr,
                    [](Waiter* waiter) { return !waiter->patient && waiter->is(Waiter::asleep); });
    }
  }
  return look_again;
}

// Returns when the census will differ, though nothing else should happen.
TimePoint Engine::take_census(Census& census, TimePoint now) const {
  const bool refills = now >= refill_paused_until_ && !is_exiting();
  const auto closing = std::ranges::count(in_chores_, Phase::closing, &Member::phase);
  census = {.waiting = bag_.waiters().asleep(),
            .resting = static_cast<int>(resting_.size()),
            .open = static_cast<int>(members_.size() - closing),
            .minimum_idle = std::max(refills ? config_->minimum_idle : 0, starting_ ? 1 : 0),
            .has_just_started = now < spares_from_,
            .growth = growth_,
            .validate_singly = !resting_.empty() && now - last_validated_ >= trusted_for &&
                               !members_.at(resting_.begin()->second).can_be_cut()};
  TimePoint next = now < refill_paused_until_ ? refill_paused_until_ : never;
  if (census.has_just_started) next = std::min(next, spares_from_);
  for (const Member* member : in_chores_) {
    if (member->phase == Phase::closing) continue;
    const bool validates = member->phase == Phase::validating;
    const TimePoint doubted_from = member->chore_started + prompt_chore;
    if (member->chore_is_doubtful || now >= doubted_from) {
      ++(validates ? census.doubtful : census.slow_cleanings);
    } else {
      ++(validates ? census.validating : census.cleaning);
      if (census.waiting > 0) next = std::min(next, doubted_from);
    }
  }
  // From the newest, which are the likeliest to be idle, and only as far as it matters.
  for (auto item = members_.rbegin();
       item != members_.rend() && census.idle + census.resting < census.minimum_idle; ++item) {
    if (item->second.entry->current_state() == EntryState::idle) ++census.idle;
  }
  return next;
}

void Engine::dial(const Dialer::Attempt& attempt) {
  runtime_->post(Lane::connect,
                 [this, alive = shared_from_this(), attempt, config = config_,
                  source = sources_[attempt.server], generation = generation_.load()] {
                   const ExitDelay delay;
                   if (const Lock lock(*this); closed_ || (is_exiting() && !is_awaited())) {
                     dialer_.forget(attempt);
                     return;
                   }
                   // Declared before the lock: a connection that is not taken closes after it.
                   Opening opening = open_connection(source, config, *this);
                   if (generation != generation_) opening.connection.reset();
                   const Lock lock(*this);
                   if (closed_) return;
                   const TimePoint now = read_clock();
                   if (generation != generation_) {
                     dialer_.forget(attempt);
                   } else if (opening.connection) {
                     on_opened(attempt, opening.connection, now);
                   } else {
                     on_open_failed(attempt, opening, now);
                   }
                   progress_.notify_all();
                   wake_by(supply(now));
                 });
}

void Engine::on_opened(const Dialer::Attempt& attempt, std::shared_ptr<Connection>& connection,
                       TimePoint now) {
  const std::size_t previous = dialer_.current();
  const bool previous_is_silent = dialer_.is_silent(previous);
  if (!dialer_.succeeded(attempt, now)) return;
  primary_has_rival_ = false;
  const std::string server = hide_passwords(sources_[attempt.server]->url());
  if (attempt.server != previous && totals_.opened > 0) {
    log_.write(LogLevel::warning, "new connections now go to " + server);
    if (wanted_role(*config_) == ServerRole::primary) {
      if (previous_is_silent) cut_loose_the_stuck(*sources_[previous]);
      next_look_ = now;
      retire_where(CloseReason::wrong_role, [](Member&) { return true; }, now);
    }
  } else if (connect_error_ && !starting_) {
    log_.write(LogLevel::info, "connected again to " + server);
  }
  connect_error_ = nullptr;
  login_refused_ = false;
  connect_problems_.assign(sources_.size(), "");
  next_connect_warning_ = TimePoint::min();
  if (room() <= 0) return;
  connect_time_.record(now - attempt.started);
  growth_ = next_growth(growth_, bag_.waiters().asleep() > 1);
  admit(std::move(connection), now);
}

void Engine::on_open_failed(const Dialer::Attempt& attempt, const Opening& opening, TimePoint now) {
  ++counters_.connect_failures;
  statistics_->note_error(opening.problem);
  if (!dialer_.failed(attempt, now, opening.refused, std::generate_canonical<double, 16>(random_)))
    return;
  connect_error_ = opening.error;
  connect_problems_[attempt.server] = opening.problem;
  login_refused_ = opening.refused;
  if (!starting_ && now >= next_connect_warning_) {
    log_.write(LogLevel::warning, opening.problem);
    next_connect_warning_ = now + between_connect_warnings;
  }
  if (config_->fail_fast) {
    const TimePoint failed_since = dialer_.all_failed_since();
    dismiss_where(bag_, opening.error,
                  [&](Waiter* waiter) { return waiter->patient && waiter->since <= failed_since; });
  }
}

void Engine::admit(std::shared_ptr<Connection> connection, TimePoint now) {
  const std::uint64_t id = ++totals_.opened;
  if (id == 1) spares_from_ = now + tick_length;
  Entry& entry = bag_.add();
  Member& member = members_[id];
  member.engine = this;
  member.id = id;
  member.entry = &entry;
  member.source = sources_[dialer_.current()].get();
  member.socket = connection->link().socket();
  member.born = member.last_checked = now;
  member.chance = std::generate_canonical<double, 16>(random_);
  member.connection = std::move(connection);

  member.connection->executor().meter().join_pool(id, entry.borrowed_at);
  entry.member = &member;
  entry.connection = member.connection.get();
  entry.tick = &tick_;
  entry.last_used = now;
  if (member.socket) runtime_->watch(*member.socket, id);
  log_.write(LogLevel::debug, fmt::format("opened connection {}", id));
  settle(member, now);
}

}  // namespace lumapool::detail
