// engine_care.cc: decides what becomes of a connection in the pool's hands, and has workers do it.
#include <fmt/format.h>

#include "core/config/settings.h"
#include "core/pool/diagnosis.h"
#include "core/pool/engine.h"

namespace lumapool::detail {

void Engine::settle(Member& member, TimePoint now) {
  if (member.connection->link().is_lost()) {
    retire(member, CloseReason::lost, now);
  } else if (member.retiring) {
    retire(member, *member.retiring, now);
  } else if (member.dirty) {
    start_chore(member, Phase::cleaning, now);
  } else if (member.suspect) {
    start_chore(member, Phase::validating, now);
  } else if (member.stale || suspended_) {
    set_phase(member, Phase::resting, now);
    bag_.set_aside(*member.entry);
    runtime_->wake_housekeeper();
  } else {
    set_phase(member, Phase::circulating, now);
    bag_.offer(*member.entry, now);
    wake_by(now + tick_length);
  }
}

// Settles those that are idle now. The rest are settled when their borrower or worker is done.
void Engine::recall(const std::vector<Member*>& members, TimePoint now) {
  std::vector<Entry*> circulating;
  for (Member* member : members) {
    if (member->phase == Phase::circulating) circulating.push_back(member->entry);
    if (member->phase == Phase::resting) settle(*member, now);
  }
  for (Entry* entry : bag_.recall(circulating)) settle(*entry->member, now);
}

std::vector<Member*> Engine::members_where(const std::function<bool(Member&)>& chosen) {
  std::vector<Member*> found;
  for (auto& [id, member] : members_) {
    if (member.phase != Phase::closing && chosen(member)) found.push_back(&member);
  }
  return found;
}

void Engine::retire_where(CloseReason reason, const std::function<bool(Member&)>& chosen,
                          TimePoint now) {
  const auto leaving =
      members_where([&](Member& member) { return !member.retiring && chosen(member); });
  for (Member* member : leaving) member->retiring = reason;
  recall(leaving, now);
}

void Engine::suspect_all(Evidence evidence, TimePoint now) {
  const auto suspects = members_where([](Member& member) { return !member.suspect; });
  for (Member* member : suspects) {
    // Where each validation that hangs would cost a thread, one goes ahead when somebody asks.
    const bool waits = evidence == Evidence::silence && !member->can_be_cut();
    (waits ? member->stale : member->suspect) = true;
  }
  last_validated_ = {};
  recall(suspects, now);
}

void Engine::on_connection_lost(Evidence evidence) {
  const Lock lock(*this);
  const TimePoint now = read_clock();
  suspect_all(evidence, now);
  wake_by(supply(now));
}

// It may be the borrower's own doing, so the servers are asked, as part of a validation.
void Engine::on_read_only_error() {
  if (wanted_role(*config()) == ServerRole::primary) on_connection_lost(Evidence::error);
}

void Engine::set_phase(Member& member, Phase phase, TimePoint now) {
  const std::pair place(member.entry->last_used.load(std::memory_order_relaxed), member.id);
  if (member.phase == Phase::resting) resting_.erase(place);
  if (member.phase > Phase::resting) in_chores_.remove(&member);
  member.phase = phase;
  if (phase == Phase::resting) resting_.insert(place);
  if (phase > Phase::resting) {
    in_chores_.add(&member);
    member.chore_started = now;
    wake_by(after(now, config_->validation_timeout));
  }
}

void Engine::start_chore(Member& member, Phase phase, TimePoint now) {
  set_phase(member, phase, now);
  if (phase == Phase::validating) {
    ++counters_.validations;
    member.chore_is_doubtful = std::exchange(member.suspect, false);
  } else {
    member.chore_is_doubtful = member.dirty = false;
  }
  member.chore_has_worker = false;
  runtime_->post(Lane::chore, [engine = shared_from_this(), phase, id = member.id] {
    engine->do_chore(id, phase);
  });
}

void Engine::do_chore(std::uint64_t id, Phase phase) {
  const auto still_ours = [&]() -> Member* {
    const auto found = members_.find(id);
    return found != members_.end() && found->second.phase == phase ? &found->second : nullptr;
  };
  // Declared before the locks: if it has been abandoned, it closes after them.
  std::shared_ptr<Connection> connection;
  {
    const Lock lock(*this);
    Member* member = still_ours();
    if (member == nullptr) return;
    member->chore_has_worker = true;
    connection = member->connection;
  }
  const ChoreOutcome outcome =
      phase == Phase::validating ? validate(*connection) : clean(*connection);
  const Lock lock(*this);
  if (Member* member = still_ours()) {
    connection.reset();
    on_chore_done(*member, outcome, read_clock());
  }
}

void Engine::on_chore_done(Member& member, const ChoreOutcome& outcome, TimePoint now) {
  counters_.rollbacks += outcome.rolled_back ? 1 : 0;
  counters_.resets += outcome.was_reset ? 1 : 0;
  if (outcome.rolled_back) {
    log_.write(LogLevel::info,
               fmt::format("rolled back the transaction left open by the borrow at {}",
                           show_place(member.entry->borrowed_at)));
  }
  if (!outcome.unfit) {
    member.last_checked = last_validated_ = now;
    // After a keepalive nobody wants it, and lending it would keep the housekeeper ticking.
    member.stale =
        member.stale && bag_.waiters().size() == 0 && !outcome.was_reset && !outcome.rolled_back;
    settle(member, now);
  } else {
    const bool was_suspected = member.chore_is_doubtful;
    if (!outcome.problem.empty()) {
      log_.write(was_suspected ? LogLevel::info : LogLevel::warning,
                 fmt::format("dropping connection {}: {}", member.id, outcome.problem));
    }
    retire(member, *outcome.unfit, now);
    if (*outcome.unfit != CloseReason::unclean && !was_suspected) suspect_all(Evidence::error, now);
  }
  wake_by(supply(now));
}

// It counts against maximum_pool_size until the server has let it go.
void Engine::retire(Member& member, CloseReason reason, TimePoint now) {
  count_as_closed(member, reason);
  set_phase(member, Phase::closing, now);
  if (member.hung_up) member.connection->link().cut();
  runtime_->post(Lane::close, [this, alive = shared_from_this(), id = member.id,
                               connection = std::move(member.connection)]() mutable {
    const ChoreOutcome outcome = take_leave(*connection);
    if (outcome.unfit) log_.write(LogLevel::warning, "before_close failed: " + outcome.problem);
    connection.reset();
    const Lock lock(*this);
    const auto found = members_.find(id);
    if (found == members_.end()) return;
    remove(found->second);
    wake_by(supply(read_clock()));
  });
}

// Its worker keeps the connection, and closes it if the driver ever returns.
void Engine::abandon(Member& member, TimePoint now) {
  if (member.socket) member.socket->cut();
  if (member.phase == Phase::closing) {
    remove(member);
    return;
  }
  log_.write(LogLevel::warning,
             fmt::format("dropping connection {}: no answer within validation_timeout", member.id));
  member.connection->link().cut();
  const bool was_validating = member.phase == Phase::validating;
  const bool was_suspected = member.chore_is_doubtful;
  if (member.chore_has_worker) {
    count_as_closed(member, CloseReason::unresponsive);
    remove(member);
  } else {
    retire(member, CloseReason::unresponsive, now);
  }
  if (was_suspected) return;
  // With no socket to cut, each validation that hangs would cost a thread. Closing rarely hangs.
  if (was_validating) {
    retire_where(
        CloseReason::unresponsive,
        [](Member& other) { return other.phase == Phase::resting && !other.can_be_cut(); }, now);
  }
  suspect_all(Evidence::silence, now);
}

void Engine::count_as_closed(Member& member, CloseReason reason) {
  const auto index = static_cast<std::size_t>(reason);
  ++counters_.closes[index];
  ++totals_.closed;
  if (reason == CloseReason::lost || reason == CloseReason::unresponsive) {
    statistics_->note_error(fmt::format("a connection was {}", close_reason_names[index]));
  }
  totals_.acquired += member.entry->borrows.exchange(0);
  member.hold_time.add_to(closed_hold_time_);
  if (member.socket) runtime_->unwatch(*member.socket);
  log_.write(LogLevel::debug,
             fmt::format("closing connection {}: {}", member.id, close_reason_names[index]));
}

void Engine::remove(Member& member) {
  if (member.cut_loose) --cut_loose_;
  in_chores_.remove(&member);
  bag_.remove(*member.entry);
  members_.erase(std::uint64_t{member.id});
  if (closed_ && members_.empty()) runtime_->wake_housekeeper();
}

void Engine::run_on_worker(std::function<void()> job) {
  runtime_->post(Lane::statement, std::move(job));
}

void Engine::cancel_on_worker(std::shared_ptr<Executor> executor) {
  runtime_->post(Lane::cancel, [executor = std::move(executor)] { executor->link().cancel(); });
}

}  // namespace lumapool::detail
