#include "core/sql/connection.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "core/sql/cursor.h"
#include "core/sql/generated_key.h"

namespace lumapool::detail {

struct Connection::OwnedRequest {
  explicit OwnedRequest(const Request& request)
      : sql(request.sql), arguments(request.arguments), scope(request.scope) {}
  [[nodiscard]] Request view() const { return {sql, arguments.view(), scope}; }

  std::string sql;
  OwnedArguments arguments;
  Scope scope;
  ResultBuffer results;
  std::int64_t changed = 0;
};

Connection::Connection(std::shared_ptr<const Source> source, std::shared_ptr<const Config> config,
                       ConnectionHost& host)
    : executor_(
          std::make_shared<Executor>(std::move(source), std::move(config), host.statistics())),
      host_(host) {}

template <typename Step>
[[gnu::always_inline]] inline void Connection::reporting(const Step& step) {
  try {
    step();
  } catch (const ReadOnlyError&) {
    host_.on_read_only_error();
    throw;
  } catch (const TimeoutError&) {
    if (link().is_lost()) host_.on_connection_lost(Evidence::silence);
    throw;
  } catch (const Error&) {
    if (link().is_lost()) host_.on_connection_lost(Evidence::error);
    throw;
  }
}

// Inlined for the reason that executor.cc gives.
[[gnu::always_inline]] inline std::int64_t Connection::perform(const Request& request,
                                                               ResultSink sink, bool may_stream) {
  check_usable();
  if (streaming_ != nullptr) make_ready();
  const TimePoint until = deadline();
  if (until != never && !time_limit_.can_interrupt()) return perform_on_worker(request, sink);
  std::int64_t changed = 0;
  reporting([&] {
    time_limit_.run_here(until, [&] {
      executor_->discard_open();
      changed = may_stream ? executor_->open(request, sink) : executor_->run(request, sink);
    });
  });
  return changed;
}

void Connection::note_foreign(std::string_view sql, std::optional<lumapool_error_kind> error) {
  if (!is_usable()) return;
  Footprint& footprint = executor_->footprint();
  try {
    const auto& statements = executor_->analysis_of(sql).statements;
    for (const AnalyzedStatement& statement : statements) {
      // Nobody tells how far a script has come.
      if (statements.size() > 1 &&
          (footprint.needs_rollback() || statement.transaction == TransactionEffect::begins) &&
          link().transaction_state() == LUMAPOOL_TRANSACTION_UNKNOWN) {
        footprint.set_unfinished(true);
      }
      footprint.before(statement);
      if (!error) executor_->note_success(statement);
    }
    if (error) footprint.failed(*error);
  } catch (const UsageError&) {
    footprint.took_handle();  // The lexer refuses the text, so it may have done anything.
  }
  if (error == LUMAPOOL_ERROR_READ_ONLY) host_.on_read_only_error();
  if (error == LUMAPOOL_ERROR_CONNECTION) {
    link().cut();
    host_.on_connection_lost(Evidence::error);
  }
}

std::int64_t Connection::run(const Call& call, Scope scope) {
  if (!call.on_row) return perform({call.sql.text, call.arguments, scope}, {}, false);

  // A row that does not fit is reported once the statement has reached its final status.
  std::exception_ptr misfit;
  bool had_columns = false;
  const auto deliver = [&](ColumnNames names, const Value* row) {
    if (misfit) return;
    had_columns = true;
    try {
      const RowView view{.cells = row, .names = names};
      if (row != nullptr) {
        call.on_row(view);
      } else if (names.size() != call.columns) {
        expect_columns(view, call.columns);
      }
    } catch (...) {
      misfit = std::current_exception();
    }
  };
  const std::int64_t changed =
      call.key_column.data() != nullptr
          ? insert(call, scope, deliver)
          : perform({call.sql.text, call.arguments, scope}, deliver, false);
  if (misfit) std::rethrow_exception(misfit);
  if (!had_columns) expect_columns({}, call.columns);
  return changed;
}

std::int64_t Connection::insert(const Call& call, Scope scope, ResultSink sink) {
  check_usable();
  const KeyedInsert keyed = keyed_insert(call.sql.text, call.key_column, link().info());
  if (keyed.key_query == nullptr) return perform({keyed.sql, call.arguments, scope}, sink, false);
  if (keyed.forget_key != nullptr) perform({keyed.forget_key}, {}, false);
  const std::int64_t changed = perform({keyed.sql, call.arguments, scope}, {}, false);
  if (changed != 1) wrong_row_count(changed, "exactly one");
  ResultBuffer key;
  perform(
      {keyed.key_query}, [&](ColumnNames names, const Value* row) { key.add(names, row); }, false);
  key.replay([&](ColumnNames names, const Value* row) {
    if (row != nullptr && keyed.forget_key != nullptr) expect_generated({row, names});
    sink(names, row);
  });
  return changed;
}

std::shared_ptr<Cursor> Connection::open(const Call& call, Scope scope) {
  auto cursor = std::make_shared<Cursor>(*this);
  cursors_.add(cursor.get());
  const TimePoint until = deadline();
  cursor->rows_changed = perform(
      {call.sql.text, call.arguments, scope},
      [&](ColumnNames names, const Value* row) { cursor->buffer().add(names, row); }, true);
  const bool streams = executor_->is_open();
  if (streams) streaming_ = cursor.get();
  cursor->start(streams, until == never ? Duration::max() : until - monotonic_now());
  return cursor;
}

std::int64_t Connection::perform_on_worker(const Request& request, ResultSink sink) {
  const auto job = std::make_shared<OwnedRequest>(request);
  auto step = [job, wants_rows = static_cast<bool>(sink)](Executor& executor) {
    const auto keep = [&](ColumnNames names, const Value* row) { job->results.add(names, row); };
    job->changed = executor.run(job->view(), wants_rows ? ResultSink(keep) : ResultSink());
  };
  make_ready();  // An open result would not survive the analysis.
  const auto& statements = executor_->analysis_of(request.sql).statements;
  if (std::ranges::any_of(statements, &AnalyzedStatement::commits)) {
    control_commit(std::move(step));
  } else {
    control(std::move(step));
  }
  job->results.replay(sink);
  return job->changed;
}

void Connection::control(std::function<void(Executor&)> step) {
  if (streaming_ != nullptr) make_ready();
  check_usable();
  reporting([&] {
    time_limit_.run_anywhere(deadline(), [step = std::move(step)](Executor& executor) {
      executor.discard_open();
      step(executor);
    });
  });
}

// A commit that passes its deadline may have taken effect, unlike one that was never sent.
void Connection::control_commit(std::function<void(Executor&)> step) {
  make_ready();
  try {
    control(std::move(step));
  } catch (const TimeoutError& error) {
    if (!link().is_lost()) throw;
    throw CommitUnknownError(
        std::string("COMMIT may or may not have taken effect: ") + error.what(), "08007");
  }
}

void* Connection::native_handle(std::string_view plugin, bool may_change_state) {
  const lumapool_driver& driver = link().driver();
  if (plugin != driver.name || driver.native_handle == nullptr) {
    throw UsageError(fmt::format("this lease has no {} handle: its connection is the {} plugin's",
                                 plugin, driver.name));
  }
  make_ready();
  if (may_change_state) executor_->footprint().took_handle();
  if (!link().has(LUMAPOOL_HANDLE_IS_WATCHED)) executor_->footprint().expose_transaction();
  return driver.native_handle(link().handle());
}

void Connection::make_ready() {
  check_usable();
  if (streaming_ != nullptr) std::exchange(streaming_, nullptr)->read_into_memory();
  check_usable();
  if (executor_->is_open()) control([](Executor& /*discards the open result first*/) {});
}

void Connection::check_usable() const {
  if (!is_usable() || (outer_deadline_ != never && monotonic_now() >= outer_deadline_)) {
    throw_unusable();
  }
}

[[gnu::noinline]] void Connection::throw_unusable() const {
  if (is_inherited())
    throw PoolClosedError("this lease belongs to the parent of this forked process");
  if (link().is_lost()) {
    throw ConnectionError("this lease's connection was lost earlier; borrow another", "08003");
  }
  throw TimeoutError("the transaction or batch has passed its timeout");
}

TimePoint Connection::deadline() const {
  const Duration timeout = host_.statement_timeout();
  if (timeout == Duration::zero()) return outer_deadline_;
  return std::min(outer_deadline_, after(monotonic_now(), timeout));
}

const Value* Connection::fetch(Duration& budget) {
  check_usable();
  const Value* row = nullptr;
  reporting([&] {
    if (budget == Duration::max()) {
      time_limit_.run_here(never, [&] { row = executor_->fetch(); });  // For current_call().
      return;
    }
    const TimePoint until = after(monotonic_now(), budget);
    time_limit_.run_here(std::min(until, outer_deadline_), [&] { row = executor_->fetch(); });
    budget = until - monotonic_now();
  });
  return row;
}

void Connection::read_rest(Duration budget, ResultSink sink) {
  streaming_ = nullptr;
  check_usable();
  reporting([&] {
    time_limit_.run_here(std::min(after(monotonic_now(), budget), outer_deadline_),
                         [&] { executor_->read_rest(sink); });
  });
}

// The borrower wants no more rows. False if the executor may not be touched.
bool Connection::stop_streaming() noexcept {
  streaming_ = nullptr;
  if (!is_usable()) return false;
  executor_->meter().finish();
  return true;
}

void Connection::forget(Cursor& cursor) noexcept {
  cursors_.remove(&cursor);
  if (streaming_ != &cursor) return;
  if (!stop_streaming()) return;
  // Elsewhere the unread rows wait for the next statement, or for a worker. Here they hold a lock.
  if (!link().has(LUMAPOOL_IN_PROCESS)) return;
  try {
    executor_->discard_open();
  } catch (const std::exception&) {
    link().cut();
  }
}

bool Connection::end_borrow() noexcept {
  for (Cursor* cursor : cursors_) cursor->orphan();
  cursors_.clear();
  if (streaming_ != nullptr) stop_streaming();
  outer_deadline_ = never;
  return is_usable() && !executor_->is_open() && !executor_->footprint().needs_rollback();
}

}  // namespace lumapool::detail
