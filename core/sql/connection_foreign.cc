// connection_foreign.cc: keeps calls through the raw handle within the time limits of the verbs.
#include <algorithm>
#include <utility>

#include "core/sql/connection.h"

namespace lumapool::detail {

bool Connection::has_time_limit() const {
  return outer_deadline_ != never || host_.statement_timeout() != Duration::zero();
}

TimePoint Connection::foreign_deadline(TimePoint now, Duration spent) const {
  return std::min(now < outer_deadline_ ? outer_deadline_ : now + time_to_clean_up,
                  after_unless_off(now - spent, host_.statement_timeout()));
}

bool Connection::run_foreign(FunctionRef<void()> call, Duration& spent) {
  if (!has_time_limit()) {
    time_limit_.run_here(never, call);
    return true;
  }
  const TimePoint start = monotonic_now();
  const TimePoint until = foreign_deadline(start, spent);
  time_limit_.run_here(until, call);
  const TimePoint end = monotonic_now();
  spent += end - start;
  if (end < until || !link().is_lost()) return true;
  host_.on_connection_lost(Evidence::silence);
  return false;
}

bool Connection::run_foreign_anywhere(std::function<void()> call, Duration& spent) {
  const TimePoint start = monotonic_now();
  try {
    time_limit_.run_anywhere(foreign_deadline(start, spent),
                             [call = std::move(call)](Executor& /*kept alive*/) { call(); });
    spent += monotonic_now() - start;
    return true;
  } catch (const TimeoutError&) {
    host_.on_connection_lost(Evidence::silence);
    return false;
  }
}

}  // namespace lumapool::detail
