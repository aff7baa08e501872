// engine_lookout.cc: notices a frozen primary when every caller is stuck inside a statement.
//
// That looks just like slow statements, so the primary is left in peace and the other servers are
// asked. Only if one of them has become a primary too must the first prove that it still answers.
#include <algorithm>

#include "core/config/settings.h"
#include "core/platform/exit.h"
#include "core/pool/engine.h"

namespace lumapool::detail {
namespace {

constexpr std::chrono::milliseconds between_looks{500};
constexpr std::chrono::seconds after_false_alarm{30};

}  // namespace

TimePoint Engine::look_out(TimePoint now) {
  if (closed_ || sources_.size() < 2 || wanted_role(*config_) != ServerRole::primary) return never;
  const auto lent = members_where([](Member& member) {
    return member.entry->current_state() == EntryState::in_use && !member.cut_loose;
  });
  if (lent.empty()) return never;
  if (now < next_look_ ||
      std::ranges::none_of(lent, [&](Member* member) { return is_stuck(*member, now); })) {
    return now + std::chrono::seconds(1);
  }
  next_look_ = never;
  Sources others = sources_;
  others.erase(others.begin() + static_cast<std::ptrdiff_t>(dialer_.current()));
  runtime_->post(Lane::connect, [this, alive = shared_from_this(), others, config = config_] {
    const ExitDelay delay;
    const bool found = std::ranges::any_of(others, [&](const auto& source) {
      return may_call_back() && !is_exiting() && has_wanted_role(source, config, *this);
    });
    const Lock lock(*this);
    const TimePoint then = read_clock();
    primary_has_rival_ = found;
    next_look_ = then + (found ? after_false_alarm : between_looks);
    wake_by(std::min(next_look_, supply(then)));
  });
  return never;
}

bool Engine::is_stuck(const Member& member, TimePoint now) const {
  return member.connection->time_limit().is_in_call() &&
         now - member.entry->last_used.load(std::memory_order_relaxed) >=
             config_->validation_timeout;
}

// Their callers get a ConnectionError where there is a socket. Either way they take up no room.
void Engine::cut_loose_the_stuck() {
  for (Member* member : members_where([&](Member& each) {
         return each.phase == Phase::circulating && !each.cut_loose &&
                each.connection->time_limit().is_in_call();
       })) {
    member->connection->link().cut();
    member->cut_loose = true;
    ++cut_loose_;
  }
}

}  // namespace lumapool::detail
