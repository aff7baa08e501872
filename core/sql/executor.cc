// executor.cc: runs statements.
//
// After a system call the processor mispredicts the return from each frame that was on the stack.
// The steps between a verb and its driver are therefore always inlined.
#include "core/sql/executor.h"

#include <fmt/format.h>

#include <utility>

namespace lumapool::detail {

Executor::Executor(std::shared_ptr<const Source> source, std::shared_ptr<const Config> config,
                   std::shared_ptr<Statistics> statistics)
    : config_(std::move(config)),
      link_(std::move(source), *config_),
      meter_(std::move(statistics)) {}

std::int64_t Executor::run(const Request& request, ResultSink sink) {
  return run_all(look_up(request, 1), request.scope, sink);
}

std::int64_t Executor::run_batch(const Request& request, std::size_t rows) {
  CachedSql& sql = look_up(request, rows);
  if (sql.analysis.statements.size() != 1) {
    throw UsageError(fmt::format("execute_batch takes one statement, but the SQL has {}",
                                 sql.analysis.statements.size()));
  }
  const AnalyzedStatement& statement = sql.analysis.statements.front();
  std::int64_t changed = 0;
  if (driver().execute_batch == nullptr) {
    const std::string text(request.sql);
    const std::size_t width = sql.analysis.argument_count;
    for (std::size_t row = 0; row < rows; ++row) {
      changed += run({text, {request.arguments.values.subspan(row * width, width)}}, {});
    }
    return changed;
  }
  if (footprint_.is_exposed()) notice_unseen_rollback();
  footprint_.admit(statement);
  footprint_.before(statement);
  running_ = &sql;
  statement_ = &statement;
  start_meter(sql);
  DriverError error;
  if (!prepare(error) || driver().execute_batch(sql.handle, parameters_.for_statement(statement),
                                                rows, &changed, &error) != LUMAPOOL_OK) {
    fail_statement(error);
  }
  meter_.count_rows(changed);
  meter_.finish();
  complete();
  tidy();
  return changed;
}

std::int64_t Executor::open(const Request& request, ResultSink sink) {
  CachedSql& sql = look_up(request, 1);
  const auto& statements = sql.analysis.statements;
  if (statements.size() != 1 || !statements.front().only_reads) {
    return run_all(sql, request.scope, sink);
  }
  parameters_.detach();
  start(sql, statements.front(), LUMAPOOL_FETCH_STREAM);
  announce(sink);
  return result_has_rows_left_ ? 0 : read_rest(sink);
}

[[gnu::always_inline]] inline CachedSql& Executor::look_up(const Request& request,
                                                           std::size_t rows) {
  cache_.trim();
  if (cache_is_stale_ && !footprint_.in_transaction()) {
    cache_.finalize_all();
    cache_is_stale_ = false;
  }
  CachedSql& sql = cache_.find(request.sql);
  if (request.scope == Scope::one_verb) refuse_what_the_return_undoes(sql.analysis);
  parameters_.assign(sql.analysis, request.arguments, rows);
  return sql;
}

[[gnu::always_inline]] inline std::int64_t Executor::run_all(CachedSql& sql, Scope scope,
                                                             ResultSink sink) {
  std::int64_t changed = 0;
  const std::size_t count = sql.analysis.statements.size();
  try {
    // By index: the last statement's end may evict `sql`.
    for (std::size_t index = 0; index < count; ++index) {
      const AnalyzedStatement& statement = sql.analysis.statements[index];
      if (statement.transaction == TransactionEffect::ends && footprint_.is_doomed()) {
        end_doomed_transaction(statement);
        continue;
      }
      start(sql, statement, LUMAPOOL_FETCH_ALL);
      announce(sink);
      changed += read_rest(sink);
    }
  } catch (...) {
    meter_.fail(LUMAPOOL_ERROR_USAGE, "");  // If it was not the driver that ended the script.
    if (running_ != nullptr) link_.cut();   // The open result may refer to the caller's arguments.
    throw;
  }
  if (scope == Scope::one_verb && footprint_.in_transaction()) throw_transaction_left_open();
  return changed;
}

[[gnu::always_inline]] inline void Executor::start(CachedSql& sql,
                                                   const AnalyzedStatement& statement,
                                                   lumapool_fetch_mode mode) {
  if (link_.is_lost()) throw ConnectionError("the connection was dropped", "08003");
  if (footprint_.is_exposed()) notice_unseen_rollback();
  footprint_.admit(statement);
  if (statement.commits && footprint_.is_doomed()) throw_rolled_back();  // COMMIT AND CHAIN
  footprint_.before(statement);
  running_ = &sql;
  statement_ = &statement;
  const Value* parameters = parameters_.for_statement(statement);
  if (statement_ == sql.analysis.statements.data()) start_meter(sql);

  DriverError error;
  if (!send(parameters, mode, error)) send_again_or_fail(parameters, mode, error);
}

void Executor::send_again_or_fail(const Value* parameters, lumapool_fetch_mode mode,
                                  DriverError& error) {
  // A procedure or block is never kept. The stale statement is one inside it, so it has partly run.
  if (error.kind == LUMAPOOL_ERROR_STALE && !statement_->is_preparable) {
    error.kind = LUMAPOOL_ERROR_STATEMENT;
  }
  const bool aborted = link_.has(LUMAPOOL_ERROR_ABORTS_TRANSACTION) && footprint_.in_transaction();
  if (error.kind == LUMAPOOL_ERROR_STALE && !aborted) {
    cache_.finalize(*running_);
    if (send(parameters, mode, error)) return;
  }
  fail_statement(error);
}

bool Executor::prepare(DriverError& error) {
  if (running_->handle != nullptr) return true;
  const lumapool_statement_text text{.struct_size = sizeof text,
                                     .sql = statement_->sql.c_str(),
                                     .size = statement_->sql.size(),
                                     .placeholders = statement_->placeholders.data(),
                                     .placeholder_count = statement_->placeholders.size(),
                                     .kept = running_->keeps_handle ? 1 : 0};
  lumapool_statement* handle = nullptr;
  if (driver().prepare(link_.handle(), &text, &handle, &error) != LUMAPOOL_OK) return false;
  running_->handle = handle;
  return true;
}

bool Executor::send(const Value* parameters, lumapool_fetch_mode mode, DriverError& error) {
  if (!prepare(error)) return false;
  result_ = {};
  if (driver().execute(running_->handle, parameters, mode, &result_, &error) == LUMAPOOL_OK)
    return true;
  return close_result(error);
}

// After a failure. Always false; `error` stays unless the connection has died as well.
bool Executor::close_result(DriverError& error) {
  DriverError closing;
  if (error.kind != LUMAPOOL_ERROR_CONNECTION && !link_.is_lost() &&
      driver().close_result(running_->handle, &closing) == LUMAPOOL_FAILED &&
      closing.kind == LUMAPOOL_ERROR_CONNECTION) {
    error = closing;
  }
  return false;
}

void Executor::announce(ResultSink sink) {
  result_has_rows_left_ = result_.column_count > 0;
  if (result_has_rows_left_ && sink) sink({result_.column_names, result_.column_count}, nullptr);
}

const Value* Executor::fetch() {
  const Value* row = nullptr;
  DriverError error;
  const lumapool_status status = driver().fetch(running_->handle, &row, &error);
  if (status == LUMAPOOL_OK) {
    meter_.count_rows(1);
    return row;
  }
  if (status == LUMAPOOL_FAILED) {
    close_result(error);
    fail_statement(error);
  }
  result_has_rows_left_ = false;
  return nullptr;
}

std::int64_t Executor::read_rest(ResultSink sink) {
  std::int64_t changed = 0;
  DriverError error;
  lumapool_status status = LUMAPOOL_OK;
  while (status == LUMAPOOL_OK) {
    while (result_has_rows_left_) {
      const Value* row = fetch();
      if (row != nullptr && sink) sink({result_.column_names, result_.column_count}, row);
    }
    changed += result_.changed;
    if (result_.column_count == 0) meter_.count_rows(result_.changed);
    result_ = {};
    status = driver().next_result != nullptr
                 ? driver().next_result(running_->handle, &result_, &error)
                 : LUMAPOOL_DONE;
    if (status == LUMAPOOL_OK) announce(sink);
  }
  if (status == LUMAPOOL_FAILED) {
    close_result(error);
    fail_statement(error);
  }
  finish();
  return changed;
}

void Executor::discard_open() {
  if (running_ == nullptr) return;
  try {
    finish();
  } catch (const SqlError&) {
    // Nobody wants these rows, and the footprint has noted what their failure did to a transaction.
    if (link_.is_lost()) throw;
  }
}

void Executor::finish() {
  DriverError error;
  if (driver().close_result(running_->handle, &error) == LUMAPOOL_FAILED) fail_statement(error);
  const bool was_last = statement_ == &running_->analysis.statements.back() && !runs_own();
  if (was_last) meter_.finish();
  complete();
  if (was_last) tidy();
}

void Executor::complete() {
  const AnalyzedStatement& statement = *statement_;
  forget_running();
  note_success(statement);
  if (!footprint_.is_managed() || !link_.has(LUMAPOOL_DDL_COMMITS)) return;
  // Without a new transaction, what follows DDL or a procedure's COMMIT could not be rolled back.
  const bool may_commit = statement.state == StateEffect::maybe && !statement.is_preparable;
  if (statement.is_ddl || (may_commit && !server_is_in_transaction()))
    begin(isolation_, read_only_);
}

void Executor::forget_running() {
  // MySQL ties a prepared statement to the database and sql_mode that it was prepared under.
  if (statement_->state == StateEffect::changes && link_.info().syntax == LUMAPOOL_SYNTAX_MYSQL) {
    cache_.finalize_all();
  }
  cache_.end_run(*running_);
  running_ = nullptr;
}

void Executor::tidy() {
  parameters_.clear();
  cache_.trim();
}

void Executor::fail_statement(DriverError& error) {
  const auto& script = running_->analysis.statements;
  const std::string prefix =
      script.size() > 1
          ? fmt::format("statement {} of {}: ", statement_ - script.data() + 1, script.size())
          : "";
  const bool committing = statement_->commits;
  meter_.fail(error.kind, error.sqlstate);
  if (error.kind == LUMAPOOL_ERROR_CONNECTION) link_.cut();
  // The schema has changed, so this statement is unlikely to be the only stale one.
  if (error.kind == LUMAPOOL_ERROR_STALE) cache_is_stale_ = true;
  // Whether the failed DDL committed the transaction first cannot be told.
  if (statement_->is_ddl && link_.has(LUMAPOOL_DDL_COMMITS) && footprint_.is_managed())
    footprint_.doom();
  const bool was_own = runs_own();
  forget_running();
  if (!was_own) tidy();
  fail(error, committing, prefix);
}

void Executor::fail(const DriverError& error, bool committing, const std::string& prefix) {
  if (error.kind != LUMAPOOL_ERROR_CONNECTION) {
    footprint_.failed(error.kind);
    // A server that refuses a commit has ended the transaction, unless it says otherwise.
    if (committing && link_.transaction_state() == LUMAPOOL_TRANSACTION_NONE) {
      footprint_.transaction_ended();
      meter_.end_transaction(false);
    }
    error.raise(prefix + error.text());
  }
  link_.cut();
  if (!committing) error.raise(prefix + error.text());
  throw CommitUnknownError(
      "the connection was lost during COMMIT, which may or may not have taken effect: " +
          error.text(),
      error.sqlstate, error.vendor_code);
}

}  // namespace lumapool::detail
