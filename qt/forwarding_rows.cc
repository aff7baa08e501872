// forwarding_rows.cc: reads a QSqlQuery's rows, from the stock result or from those saved of it.
#include <QDateTime>
#include <QSqlField>
#include <QTimeZone>
#include <algorithm>

#include "qt/forwarding_result.h"

namespace lumapool::qt {
namespace {

// QPSQL has read the offset of a timestamp that has one.
bool has_time_zone([[maybe_unused]] const QSqlField& column) {
#if QT_VERSION < QT_VERSION_CHECK(6, 8, 0)
  constexpr int timestamptz = 1184;
  return column.typeID() == timestamptz;
#else
  return false;  // From here on QPSQL gives no local times.
#endif
}

}  // namespace

// All that reading needs of the state. Handing over the rest would double the cost of a row.
void ForwardingResult::show_position() const {
  ResultState& stock = state_of(statement_.result);
  stock.idx = d_ptr->idx;
  stock.active = d_ptr->active;
  stock.forwardOnly = d_ptr->forwardOnly;
}

void ForwardingResult::forget_rows() {
  if (statement_.result && reading_.furthest >= 0) {
    integration::rows_read(owner_->borrow()->lease(), utf8_sql_, reading_.furthest + 1);
  }
  reading_ = {};
  plain_columns_.reset();
  if (!columns_.isEmpty()) columns_ = QSqlRecord();
  if (!column_types_.isEmpty()) column_types_ = QSqlRecord();
  saved_.reset();
}

// QODBC asks the connection even for a cell.
bool ForwardingResult::can_read_stock() const {
  return statement_.result &&
         (driver_kind_ != Backend::other || owner_->borrow()->gate().is_within_reach());
}

// QPSQL's is a PGresult. The others' lead to the connection, or run statements themselves.
QVariant ForwardingResult::handle() const {
  if (!can_read_stock()) return {};
  if (driver_kind_ != Backend::postgres) owner_->borrow()->lend_handle();
  return statement_.result.handle();
}

template <typename Call>
bool ForwardingResult::step_through_gate(int row, Call call) {
  Borrow& borrow = *owner_->borrow();
  borrow.make_way();
  Spent on_old_rows{};  // A model may go over them for days.
  Spent& spent = row > reading_.furthest && driver_kind_ != Backend::other ? spent_ : on_old_rows;
  // An SQLite statement that has begun can be interrupted, and a worker costs a hundred rows.
  const bool found = borrow.reads_on_worker(statement_.has_forward_cursor)
                         ? borrow.pass_on_worker(statement_.result, call, spent)
                         : borrow.gate().pass_here(call, spent);
  if (!found) gives_up(borrow);
  return found;
}

template <typename Pointer, typename... Args>
bool ForwardingResult::step(Pointer member, int row, Args... args) {
  if (!statement_.result) return step_in_saved_rows(row);
  show_position();
  const bool in_memory =
      driver_kind_ == Backend::postgres ? !d_ptr->forwardOnly : driver_kind_ == Backend::mysql;
  const bool found = in_memory
                         ? statement_.result(member, args...)
                         : step_through_gate(row, call_on(statement_.result, member, args...));
  if (!statement_.result) return false;
  d_ptr->idx = state_of(statement_.result).idx;
  reading_.furthest = std::max(reading_.furthest, d_ptr->idx);
  if (!found && row >= 0) note_end_of_rows();
  return found;
}

void ForwardingResult::note_end_of_rows() {
  QSqlError& error = state_of(statement_.result).error;
  reading_.reached_end = !error.isValid();
  if (reading_.reached_end) return;
  d_ptr->error = std::exchange(error, QSqlError());
  statement_.keepable = false;
  owner_->borrow()->reading_ended(d_ptr->error, statement_.result);
}

bool ForwardingResult::step_in_saved_rows(int row) {
  if (!saved_ || saved_->lacks(row)) d_ptr->error = connection_returned();
  if (!saved_ || !saved_->has(row)) return false;
  d_ptr->idx = row;
  return true;
}

bool ForwardingResult::fetch(int row) {
  const bool found = step(&Member::fetch, row, row);
  // A jump past the end has read every row on the way, and only fetchLast tells how many.
  if (!found && reading_.reached_end && statement_.result && !isForwardOnly() &&
      driver_kind_ == Backend::sqlite) {
    const int position = at();
    fetchLast();
    d_ptr->idx = position;
  }
  return found;
}

bool ForwardingResult::fetchNext() { return step(&Member::fetchNext, at() + 1); }

bool ForwardingResult::fetchPrevious() {
  return statement_.result ? step(&Member::fetchPrevious, -1) : step_in_saved_rows(at() - 1);
}

bool ForwardingResult::fetchFirst() { return step(&Member::fetchFirst, 0); }

bool ForwardingResult::fetchLast() {
  if (saved_ && saved_->lacks(saved_->last() + 1)) return step_in_saved_rows(saved_->last() + 1);
  const bool found = step(&Member::fetchLast, saved_ ? saved_->last() : 0);
  if (found && statement_.result) note_end_of_rows();
  return found;
}

// Before Qt 6.8, a time without a zone is called local, though the pool's session is in UTC.
QVariant ForwardingResult::stock_cell(int column) {
  QVariant cell = statement_.result(&Member::data, column);
  if (!relabels_times_ || cell.typeId() != QMetaType::QDateTime) {
    // A column keeps its type, where times are relabelled.
    const bool is_plain = driver_kind_ != Backend::other && cell.isValid();
    if (is_plain && std::cmp_less(column, plain_columns_.size())) plain_columns_[column] = true;
    return cell;
  }
  if (cell.isNull()) return cell;
  const QDateTime time = cell.toDateTime();
  if (column_types_.isEmpty()) column_types_ = columns_without_waiting(statement_.result);
  if (time.timeSpec() != Qt::LocalTime || has_time_zone(column_types_.field(column))) return cell;
  return QDateTime(time.date(), time.time(), QTimeZone::utc()).toLocalTime();
}

QVariant ForwardingResult::data(int column) {
  if (static_cast<std::size_t>(column) < plain_columns_.size() && plain_columns_[column]) {
    return statement_.result(&Member::data, column);
  }
  if (can_read_stock()) return stock_cell(column);
  return saved_ ? saved_->cell(at(), column) : QVariant();
}

bool ForwardingResult::isNull(int column) {
  return can_read_stock() ? statement_.result(&Member::isNull, column) : data(column).isNull();
}

int ForwardingResult::size() {
  return can_read_stock() ? statement_.result(&Member::size) : saved_ ? saved_->size() : -1;
}

int ForwardingResult::numRowsAffected() {
  if (can_read_stock()) return statement_.result(&Member::numRowsAffected);
  return saved_ ? saved_->rows_affected() : -1;
}

QSqlRecord ForwardingResult::record() const {
  if (!isActive()) return {};
  if (saved_) return saved_->columns();
  if (!can_read_stock() || !columns_.isEmpty()) return columns_;
  Borrow& borrow = *owner_->borrow();
  borrow.make_way();
  show_position();
  if (driver_kind_ == Backend::postgres) {
    columns_ = borrow.gate().pass_here(call_on(statement_.result, &Member::record));
  }
  if (columns_.isEmpty()) columns_ = columns_without_waiting(statement_.result);
  return columns_;
}

QVariant ForwardingResult::lastInsertId() const {
  if (!statement_.result) return {};
  Borrow& borrow = *owner_->borrow();
  borrow.make_way();
  const Visit visit = borrow.visit_if_needed();
  show_position();
  QVariant id = borrow.gate().pass(call_on(statement_.result, &Member::lastInsertId));
  if (!id.isValid()) const_cast<ForwardingResult*>(this)->gives_up(borrow);
  return id;
}

}  // namespace lumapool::qt
