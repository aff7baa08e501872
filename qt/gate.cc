// gate.cc: why a connection was given up.
#include "qt/gate.h"

namespace lumapool::qt {

QSqlError connection_inherited() {
  return {"lumapool: the connection belongs to the parent of this forked process",
          "Open a database of the child's own.", QSqlError::ConnectionError};
}

bool Gate::holds_state() const {
  return is_within_reach() ? integration::holds_state(*lease_) : held_state_;
}

void Gate::validate() {
  if (is_pinned_) return;
  held_state_ = holds_state();
  integration::validate(*lease_);
}

bool Gate::run_on_worker(std::function<void()> job, Spent& spent) {
  if (refusal_) return false;
  held_state_ = holds_state();
  if (integration::run_in_time_on_worker(*lease_, std::move(job), spent)) return true;
  shut();
  return false;
}

void Gate::shut() {
  timed_out_ = !integration::is_inherited(*lease_);
  refusal_ = !timed_out_
                 ? connection_inherited()
                 : QSqlError("lumapool: timed out",
                             "The database did not answer within statement_timeout or the "
                             "transaction's timeout, and the connection was dropped. That call may "
                             "or may not have taken effect.",
                             QSqlError::ConnectionError);
}

}  // namespace lumapool::qt
