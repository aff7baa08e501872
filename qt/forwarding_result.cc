// forwarding_result.cc: takes a QSqlQuery's stock result from it, when either is done.
#include "qt/forwarding_result.h"

#include <utility>

namespace lumapool::qt {

ForwardingResult::ForwardingResult(ForwardingDriver* owner)
    : QSqlResult(owner != nullptr ? owner : &absent_driver()), owner_(owner) {
  if (owner_ != nullptr) owner_->enrol(*this);
}

ForwardingResult::~ForwardingResult() {
  if (owner_ == nullptr) return;
  spent_ = {};
  if (Borrow* borrow = owner_->borrow()) put_away(*borrow, Waiting::allowed);
  owner_->dismiss(*this);
}

void ForwardingResult::let_go(Borrow& borrow, bool save_rows) {
  has_borrowed_ = true;
  if (!statement_.result) return;
  std::optional<SavedRows> saved;
  if (save_rows && isActive() && driver_kind_ != Backend::other &&
      borrow.gate().is_within_reach()) {
    show_position();
    saved.emplace(statement_.result, reading_, columns_,
                  [this](int column) { return stock_cell(column); });
  } else if (isActive() && isSelect()) {
    d_ptr->active = false;
    d_ptr->idx = QSql::BeforeFirstRow;
    d_ptr->error = connection_returned();
  }
  spent_ = {};
  put_away(borrow, borrow.is_joined() ? Waiting::allowed : Waiting::forbidden);
  saved_ = std::move(saved);
}

void ForwardingResult::orphan() {
  owner_ = nullptr;
  // One that has never had a connection loses its driver, as on the stock one.
  if (has_borrowed_) d_ptr->sqldriver = &absent_driver();
}

void ForwardingResult::put_away(Borrow& borrow, Waiting waiting) {
  forget_rows();
  if (!statement_.result) {
    statement_ = {};
    return;
  }
  if (borrow.gate().is_within_reach()) show_position();
  borrow.put_away(std::exchange(statement_, {}), waiting, spent_);
}

bool ForwardingResult::gives_up(Borrow& borrow) {
  if (!borrow.gate().refusal()) return false;
  statement_.keepable = false;
  put_away(borrow, Waiting::allowed);
  d_ptr->active = false;
  d_ptr->idx = QSql::BeforeFirstRow;
  d_ptr->error = *borrow.gate().refusal();
  return true;
}

// QSqlQuery clears the error, and then gives up without one if its driver is closed.
void ForwardingResult::setLastError(const QSqlError& error) {
  const bool may_be_stranded = owner_ != nullptr && (has_borrowed_ || owner_->borrow() != nullptr);
  QSqlResult::setLastError(may_be_stranded && !error.isValid()
                               ? owner_->reason_for_being_closed().value_or(error)
                               : error);
}

void ForwardingResult::detachFromResultSet() {
  forget_rows();
  if (!statement_.result) return;
  Borrow& borrow = *owner_->borrow();
  borrow.gate().pass([detach = call_on(statement_.result, &Member::detachFromResultSet)] {
    detach();
    return true;
  });
  gives_up(borrow);
}

void ForwardingResult::setNumericalPrecisionPolicy(QSql::NumericalPrecisionPolicy policy) {
  QSqlResult::setNumericalPrecisionPolicy(policy);
  if (!statement_.result) return;
  hand_over(*d_ptr, state_of(statement_.result));
  statement_.result(&Member::setNumericalPrecisionPolicy, policy);
  hand_over(state_of(statement_.result), *d_ptr);
}

}  // namespace lumapool::qt
