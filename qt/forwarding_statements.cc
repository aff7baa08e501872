// forwarding_statements.cc: prepares and runs a QSqlQuery's statements on the borrowed connection.
#include <QCoreApplication>
#include <tuple>
#include <utility>

#include "drivers/qtsql/sqlite_schema.h"
#include "qt/bound_values.h"
#include "qt/forwarding_result.h"

namespace lumapool::qt {
namespace {

// As QSQLITE words it for a new connection that cannot read the schema.
QSqlError failure_to_prepare(const QSqlError& cause) {
  return {QCoreApplication::translate("QSQLiteResult", "Unable to execute statement"),
          cause.databaseText(), QSqlError::StatementError, cause.nativeErrorCode()};
}

}  // namespace

template <ForwardingResult::Values Bound, typename Pointer, typename... Args>
bool ForwardingResult::forward(Borrow& borrow, Pointer member, const Args&... args) {
  Gate& gate = borrow.gate();
  ResultState& stock = state_of(statement_.result);
  std::optional<ResultState> spare;  // A worker that is left behind keeps what it was lent.
  if (gate.needs_worker()) spare.emplace(*d_ptr);
  hand_over(*d_ptr, stock);
  const bool has_copies = Bound == Values::sent && spare && copy_raw_data(stock.values);
  auto call = call_on(statement_.result, member, args...);
  const bool succeeded = spare ? borrow.pass_on_worker(statement_.result, std::move(call), spent_)
                               : gate.pass_in_place(call, spent_);
  hand_over(spare && !gate.is_within_reach() ? *spare : stock, *d_ptr);
  if (has_copies && gate.is_within_reach()) {
    statement_.copied_values = d_ptr->values;
    restore_raw_data(d_ptr->values, spare->values);
  }
  if (!succeeded) gives_up(borrow);
  return succeeded;
}

template <typename Pointer>
bool ForwardingResult::forward_sql(Borrow& borrow, Pointer member) {
  statement_.has_forward_cursor = d_ptr->forwardOnly;
  Result schema = borrow.load_latest_schema(utf8_sql_, spent_);
  if (!borrow.gate().refusal() && drivers::qtsql::has_met_a_lock(schema)) {
    put_away(borrow, Waiting::allowed);
    d_ptr->clear();
    d_ptr->sql = sql_;
    d_ptr->error = failure_to_prepare(schema(&Member::lastError));
    return false;
  }
  const bool succeeded = forward(borrow, member, borrow.sendable(sql_));
  // A worker that was left behind has the connection, which closing the probe would touch.
  if (schema && !borrow.gate().is_within_reach()) borrow.store().abandon(std::move(schema));
  return succeeded;
}

Borrow* ForwardingResult::begin(const QString& sql, Contact contact) {
  forget_rows();
  d_ptr->active = false;
  d_ptr->idx = QSql::BeforeFirstRow;
  if (sql != sql_) {
    sql_ = sql;
    utf8_sql_ = sql.toStdString();
  }
  if (owner_ == nullptr) {
    d_ptr->error = connection_returned();
    return nullptr;
  }
  Borrow* borrow = owner_->borrow_for(utf8_sql_, d_ptr->error, contact);
  if (borrow == nullptr) return nullptr;
  driver_kind_ = borrow->driver_kind();
  relabels_times_ = borrow->has_utc_session();
  spent_ = {};
  return borrow;
}

bool ForwardingResult::end(Borrow& borrow, bool succeeded) {
  const integration::SqlTraits traits =
      borrow.statement_ran(utf8_sql_, succeeded ? nullptr : &d_ptr->error, statement_.result);
  statement_.may_have_more_results = !traits.is_preparable;
  if (succeeded) return true;
  statement_.keepable = false;
  owner_->note_failure(utf8_sql_);
  return false;
}

bool ForwardingResult::reset(const QString& sql) {
  Borrow* borrow = begin(sql);
  if (borrow == nullptr) return false;
  const Visit visit = borrow->visit_if_needed();
  // QODBC would free a used result's handle, which a cancel may be looking at.
  const bool on_worker = borrow->gate().needs_worker();
  if (statement_.is_prepared() || on_worker) put_away(*borrow, Waiting::allowed);
  if (on_worker) copy_if_raw(sql_);
  // Only QPSQL remembers what was prepared before.
  if (borrow->driver_kind() != Backend::postgres) prepared_sql_.clear();
  if (!statement_.result) statement_.result = Result(borrow->driver());
  borrow->statement_starts(utf8_sql_);
  return end(*borrow, forward_sql(*borrow, &Member::reset));
}

bool ForwardingResult::savePrepare(const QString& sql) {
  prepared_sql_.clear();
  Borrow* borrow = owner_ != nullptr ? owner_->borrow() : nullptr;
  const bool is_kept = borrow != nullptr && !statement_.result && can_reuse_on(*borrow) &&
                       borrow->store().has_current(sql);
  borrow = begin(sql, is_kept ? Contact::none : Contact::expected);
  if (borrow == nullptr || !prepare_on(*borrow, Kept::welcome)) return false;
  prepared_sql_ = sql;
  return true;
}

bool ForwardingResult::can_reuse_on(const Borrow& borrow) const {
  return !borrow.gate().refusal() && borrow.can_reuse_statements() && reads_question_marks(*d_ptr);
}

bool ForwardingResult::prepare_on(Borrow& borrow, Kept kept) {
  put_away(borrow, Waiting::allowed);
  const bool can_reuse = can_reuse_on(borrow);
  if (can_reuse && kept == Kept::welcome) statement_ = borrow.store().take(sql_);
  if (statement_.reused) {
    statement_.parse.restore(*d_ptr);
    return true;
  }
  const Visit visit = borrow.visit_if_needed();
  put_away(borrow, Waiting::allowed);  // An outdated one.
  statement_.result = Result(borrow.driver());
  copy_if_raw(sql_);
  const bool prepared = forward_sql(borrow, &Member::savePrepare);
  const integration::SqlTraits traits = integration::traits_of(borrow.lease(), utf8_sql_);
  // Some of SQLite's PRAGMAs take effect as they are prepared.
  if (!prepared || (traits.changes_state && borrow.driver_kind() == Backend::sqlite)) {
    borrow.statement_starts(utf8_sql_);
    if (!end(borrow, prepared)) return false;
  }
  statement_.sql = sql_;
  if (can_reuse && traits.is_preparable) {
    borrow.gate().pass_here([&] { return borrow.store().consider(statement_, *d_ptr); }, spent_);
  }
  return true;
}

// Prepares once more, unseen, and keeps the bound values.
bool ForwardingResult::prepare_for_run(Borrow& borrow, Kept kept) {
  const auto bound = std::tuple(d_ptr->values, d_ptr->types, d_ptr->indexes, d_ptr->binds);
  const bool prepared = prepare_on(borrow, kept);
  std::tie(d_ptr->values, d_ptr->types, d_ptr->indexes, d_ptr->binds) = bound;
  return prepared;
}

// Whether a kept statement has failed before it ran, because its tables have changed.
bool ForwardingResult::is_outdated(Borrow& borrow) {
  if (!statement_.reused || borrow.driver_kind() != Backend::postgres) return false;
  const QString state = d_ptr->error.nativeErrorCode();
  if (state == u"26000") {                            // Someone has deallocated them.
    state_of(statement_.result).sqldriver = nullptr;  // Or it would try to, and warn.
    statement_ = {};
    borrow.store().forget_statements();
    return true;
  }
  const bool in_routine = d_ptr->error.databaseText().contains(u"\nCONTEXT:");
  return !in_routine && (state == u"0A000" || state.startsWith(u"42"));
}

bool ForwardingResult::exec() {
  Borrow* borrow = begin(prepared_sql_.isNull() ? sql_ : prepared_sql_);
  if (borrow == nullptr) return false;
  const Visit visit = borrow->visit_if_needed();
  if (prepared_sql_.isNull()) {
    if (!statement_.result) statement_.result = Result(borrow->driver());
  } else if (!statement_.is_prepared() && !prepare_for_run(*borrow, Kept::welcome)) {
    return false;
  }
  if (statement_.reused && !(statement_.takes(d_ptr->values) && borrow->can_reuse_statements())) {
    statement_.keepable = statement_.keepable && statement_.takes(d_ptr->values);
    if (!prepare_for_run(*borrow, Kept::refused)) return false;
  }
  if (statement_.keepable && !statement_.takes(d_ptr->values))
    borrow->store().give_up_on(statement_);
  if (relabels_times_ && borrow->driver_kind() == Backend::mysql) convert_to_utc(d_ptr->values);

  borrow->statement_starts(utf8_sql_);
  bool succeeded = forward<Values::sent>(*borrow, &Member::exec);
  if (!succeeded && is_outdated(*borrow)) {
    statement_.keepable = false;
    d_ptr->error = QSqlError();
    if (!prepare_for_run(*borrow, Kept::refused)) return false;
    succeeded = forward<Values::sent>(*borrow, &Member::exec);
  }
  statement_.value_count = d_ptr->values.size();
  return end(*borrow, succeeded);
}

bool ForwardingResult::execBatch(bool as_columns) {
  Borrow* borrow = begin(prepared_sql_.isNull() ? sql_ : prepared_sql_);
  if (borrow == nullptr) return false;
  const Visit visit = borrow->visit_if_needed();
  if (prepared_sql_.isNull()) {
    if (!statement_.result) statement_.result = Result(borrow->driver());
  } else if ((!statement_.is_prepared() || statement_.reused) &&
             !prepare_for_run(*borrow, Kept::refused)) {
    return false;
  }
  statement_.keepable = false;
  if (relabels_times_ && borrow->driver_kind() == Backend::mysql) convert_to_utc(d_ptr->values);
  borrow->statement_starts(utf8_sql_);
  return end(*borrow, forward<Values::sent>(*borrow, &Member::execBatch, as_columns));
}

bool ForwardingResult::nextResult() {
  if (!statement_.result) {
    d_ptr->error = connection_returned();
    return false;
  }
  Borrow& borrow = *owner_->borrow();
  borrow.make_way();
  const Visit visit = borrow.visit_if_needed();
  const bool had_error = d_ptr->error.isValid();
  if (owner_->hasFeature(QSqlDriver::MultipleResultSets)) forget_rows();
  if (forward(borrow, &Member::nextResult)) return true;
  if (!had_error) borrow.reading_ended(d_ptr->error, statement_.result);
  return false;
}

}  // namespace lumapool::qt
