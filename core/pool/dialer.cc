#include "core/pool/dialer.h"

#include <algorithm>

namespace lumapool::detail {
namespace {

using namespace std::chrono_literals;

// The least silence after which the next server is tried too, and after which the same one is.
constexpr Duration before_next_server = 400ms;
constexpr Duration before_new_probe = 1s;
constexpr Duration before_new_probe_at_first = 5s;

}  // namespace

Dialer::Plan Dialer::plan(Need need, TimePoint now) {
  Plan plan{.look_again = write_off_silent(need, now)};
  if (now >= outdated_until_) outdated_.clear();
  if (!outdated_.empty()) plan.look_again = std::min(plan.look_again, outdated_until_);
  need.room -= static_cast<int>(outdated_.size());
  if (need.connects <= 0 || need.room <= 0) return plan;
  for (std::size_t offset = 0; offset < servers_.size(); ++offset) {
    const std::size_t server = (current_ + offset) % servers_.size();
    plan_for(server, need, now, plan);
    const TimePoint move_on = given_up_at(server);
    if (now < move_on) {
      if (offset + 1 < servers_.size()) plan.look_again = std::min(plan.look_again, move_on);
      break;
    }
  }
  if (!plan.start.empty()) plan.look_again = std::min(plan.look_again, write_off_silent(need, now));
  return plan;
}

void Dialer::plan_for(std::size_t server, const Need& need, TimePoint now, Plan& plan) {
  const Server& state = servers_[server];
  const int wanted = server == current_ && trusted_ ? std::min(need.connects, need.room) : 1;
  auto under_way = std::ranges::count(attempts_, server, &Attempt::server);
  if (under_way >= wanted) return;
  if (state.failed.in_a_row > 0 && state.last_answer >= need.insist_since) {
    const TimePoint retry = state.last_answer + retry_delay(state.failed, need.someone_waits);
    if (now < retry) {
      plan.look_again = std::min(plan.look_again, retry);
      return;
    }
  }
  for (; under_way < wanted; ++under_way) {
    plan.start.push_back(attempts_.emplace_back(Attempt{++last_id_, server, now}));
  }
}

// A connect that is written off runs on, and its connection is welcome if there is still room.
TimePoint Dialer::write_off_silent(const Need& need, TimePoint now) {
  const Duration patience =
      std::max(before_new_probe,
               usual_connect_ ? *usual_connect_ * 4
                              : std::min(before_new_probe_at_first, need.connection_timeout));
  TimePoint look_again = never;
  std::vector<bool> silent(servers_.size());
  std::erase_if(attempts_, [&](const Attempt& attempt) {
    const Duration limit = patience * std::min(1 + servers_[attempt.server].unanswered / 8, 4);
    const TimePoint due =
        after(silent_since(attempt),
              need.someone_waits ? limit : std::max(limit, need.connection_timeout));
    if (now < due) {
      look_again = std::min(look_again, due);
      return false;
    }
    silent[attempt.server] = true;
    return true;
  });
  for (std::size_t server = 0; server < servers_.size(); ++server) {
    if (silent[server]) ++servers_[server].unanswered;
  }
  if (silent[current_]) trusted_ = false;
  return look_again;
}

TimePoint Dialer::silent_since(const Attempt& attempt) const {
  return std::max(attempt.started, servers_[attempt.server].last_answer);
}

TimePoint Dialer::given_up_at(std::size_t server) const {
  if (servers_[server].failed.in_a_row > 0 || servers_[server].unanswered > 0)
    return TimePoint::min();
  const auto oldest = std::ranges::find(attempts_, server, &Attempt::server);
  if (oldest == attempts_.end()) return never;
  return silent_since(*oldest) + std::max(before_next_server, usual_connect_.value_or(0s) * 3);
}

bool Dialer::succeeded(const Attempt& attempt, TimePoint now) {
  const bool was_written_off = std::ranges::count(attempts_, attempt.id, &Attempt::id) == 0;
  forget(attempt);
  servers_[attempt.server] = {.last_answer = now};
  if (attempt.server != current_ && trusted_ && now < given_up_at(current_)) return false;
  current_ = attempt.server;
  trusted_ = true;
  // One that sat out a freeze says little about the next, so it counts for a limited time.
  const Duration took = now - attempt.started;
  usual_connect_ = was_written_off ? std::min(took, before_new_probe) : took;
  return true;
}

bool Dialer::failed(const Attempt& attempt, TimePoint now, bool refused, double chance) {
  const bool was_written_off = std::ranges::count(attempts_, attempt.id, &Attempt::id) == 0;
  forget(attempt);
  Server& server = servers_[attempt.server];
  if (was_written_off && server.last_answer > attempt.started) return false;
  server = {.failed = {server.failed.in_a_row + 1, refused, chance}, .last_answer = now};
  if (attempt.server == current_) trusted_ = false;
  return true;
}

void Dialer::forgive() {
  for (Server& server : servers_) server.failed = {};
}

void Dialer::start_over(std::size_t server_count, TimePoint now) {
  Dialer fresh(server_count);
  fresh.last_id_ = last_id_;
  fresh.outdated_ = std::move(outdated_);
  fresh.outdated_.insert(fresh.outdated_.end(), attempts_.begin(), attempts_.end());
  fresh.outdated_until_ = now + before_new_probe;
  *this = std::move(fresh);
}

TimePoint Dialer::all_failed_since() const {
  TimePoint since = never;
  for (const Server& server : servers_) {
    since = std::min(since, server.failed.in_a_row > 0 ? server.last_answer : TimePoint::min());
  }
  return since;
}

void Dialer::forget(const Attempt& attempt) {
  for (std::vector<Attempt>* list : {&attempts_, &outdated_}) {
    std::erase_if(*list, [&](const Attempt& other) { return other.id == attempt.id; });
  }
}

}  // namespace lumapool::detail
