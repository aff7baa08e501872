#include "core/sql/footprint.h"

#include "lumapool/errors.h"

namespace lumapool::detail {

using enum TransactionEffect;

void Footprint::admit(const AnalyzedStatement& statement) const {
  const bool delimits = statement.transaction == begins || statement.transaction == ends;
  if (managed_ && delimits) {
    throw UsageError(
        "BEGIN, COMMIT and ROLLBACK may not run inside pool.transaction: return to commit, throw "
        "to roll back, or nest another transaction");
  }
  if (has_written_ && statement.is_ddl && link_.has(LUMAPOOL_DDL_COMMITS)) {
    throw UsageError(
        "on this database DDL would commit what the transaction has written so far. Run it before "
        "the first write, or outside pool.transaction");
  }
  // Where the server has already rolled back, the statement would be committed on its own.
  if ((doomed_ || managed_) && !delimits && statement.transaction != rewinds && is_doomed())
    throw_rolled_back();
}

void Footprint::before(const AnalyzedStatement& statement) {
  if (!managed_ && !doomed_) open_ = in_transaction();
  if (managed_ && !statement.only_reads && !statement.is_ddl &&
      (statement.is_preparable || statement.state == StateEffect::maybe)) {
    has_written_ = true;
  }
  if (statement.state == StateEffect::changes || policy_ == Reset::always) {
    borrower_did_ |= LUMAPOOL_CHANGED;
  } else if (statement.state == StateEffect::maybe) {
    borrower_did_ |= LUMAPOOL_MAY_HAVE_CHANGED;
  }
}

void Footprint::succeeded(const AnalyzedStatement& statement) {
  if (statement.transaction == ends && managed_) {
    doomed_ = true;  // Through the raw handle, behind the back of pool.transaction.
  } else if (statement.transaction == ends ||
             (statement.is_ddl && link_.has(LUMAPOOL_DDL_COMMITS) && !managed_)) {
    transaction_ended();
  } else if (statement.transaction != none) {
    doomed_ = false;
    open_ =
        open_ || statement.transaction == begins || link_.info().syntax != LUMAPOOL_SYNTAX_MYSQL;
  }
}

void Footprint::failed(lumapool_error_kind kind) {
  if (!open_) return;
  const lumapool_transaction_state state = link_.transaction_state();
  const bool reached_server = kind != LUMAPOOL_ERROR_CONVERSION && kind != LUMAPOOL_ERROR_USAGE;
  // SQLite's conflict is a lock that was busy; other servers pick a victim and roll it back.
  const bool lost_conflict =
      kind == LUMAPOOL_ERROR_CONFLICT && link_.info().syntax != LUMAPOOL_SYNTAX_SQLITE;
  doomed_ = doomed_ || lost_conflict || state == LUMAPOOL_TRANSACTION_NONE ||
            state == LUMAPOOL_TRANSACTION_ABORTED ||
            (reached_server && link_.has(LUMAPOOL_ERROR_ABORTS_TRANSACTION));
}

bool Footprint::in_transaction() const {
  if (managed_) return true;
  const lumapool_transaction_state state = link_.transaction_state();
  return state == LUMAPOOL_TRANSACTION_UNKNOWN ? open_ : state != LUMAPOOL_TRANSACTION_NONE;
}

bool Footprint::is_doomed() const {
  const lumapool_transaction_state state = link_.transaction_state();
  if (state == LUMAPOOL_TRANSACTION_ABORTED || (managed_ && state == LUMAPOOL_TRANSACTION_NONE))
    return true;
  // A transaction of the borrower's own may since have been ended through the raw handle.
  return doomed_ && (managed_ || (borrower_did_ & LUMAPOOL_TOOK_HANDLE) == 0);
}

void throw_rolled_back() {
  throw RolledBackError(
      "the transaction cannot go on: something in it failed and the error was caught, or it was "
      "ended through the raw handle. To go on after a failure, run that part with "
      "Propagation::savepoint",
      "25P02");
}

void throw_transaction_left_open() {
  throw UsageError(
      "this SQL leaves a transaction open, which the pool rolls back as the verb ends. Use "
      "pool.transaction, or run it on a lease");
}

void refuse_what_the_return_undoes(const Analysis& analysis) {
  bool open = false;
  for (const AnalyzedStatement& statement : analysis.statements) {
    if (statement.state == StateEffect::changes) {
      throw UsageError(
          "this SQL changes the connection's state, which the pool undoes as the verb ends. Run it "
          "on a lease or in pool.transaction, or put it in connection_init_sql");
    }
    if (statement.transaction == ends && !open) {
      throw UsageError(
          "there is no transaction to end: each verb on the pool commits by itself. Use "
          "pool.transaction, or a lease");
    }
    if (statement.transaction != none) open = statement.transaction != ends;
  }
  if (open) throw_transaction_left_open();
}

}  // namespace lumapool::detail
