// integration.cc: tells the pool of SQL that bypasses its verbs.
#include "lumapool/integration.h"

#include "core/pool/chores.h"
#include "core/pool/engine.h"
#include "core/pool/loan.h"
#include "core/sql/access.h"

namespace lumapool::integration {
namespace {

// Null unless statistics are kept and the executor is the borrower's to use.
detail::Executor* metered(const Lease& lease) {
  const detail::Connection& connection = detail::connection_of(lease);
  if (!connection.is_within_reach()) return nullptr;
  return connection.executor().meter().is_on() ? &connection.executor() : nullptr;
}

}  // namespace

SqlTraits traits_of(Lease& lease, std::string_view sql) {
  const SqlTraits unknown{.is_script = true, .may_change_state = true};
  const detail::Connection& connection = detail::connection_of(lease);
  if (!connection.is_usable()) return unknown;
  try {
    const auto& statements = connection.executor().analysis_of(sql).statements;
    SqlTraits traits{.is_preparable = statements.size() == 1 && statements.front().is_preparable,
                     .is_script = statements.size() > 1};
    for (const detail::AnalyzedStatement& statement : statements) {
      traits.is_ddl |= statement.is_ddl;
      traits.changes_state |= statement.state == detail::StateEffect::changes;
      traits.may_change_state |= statement.state != detail::StateEffect::none;
    }
    return traits;
  } catch (const UsageError&) {
    return unknown;
  }
}

int statement_cache_size(const Lease& lease) {
  return detail::connection_of(lease).executor().config().statement_cache_size;
}

void admit(Lease& lease, std::string_view sql) {
  detail::Connection& connection = detail::connection_of(lease);
  connection.make_ready();
  for (const auto& statement : connection.executor().analysis_of(sql).statements) {
    connection.executor().footprint().admit(statement);
  }
}

void statement_starts(Lease& lease, std::string_view sql) {
  if (detail::Executor* executor = metered(lease))
    executor->meter().start(executor->figures_of(sql));
}

void rows_read(Lease& lease, std::string_view sql, std::uint64_t count) {
  detail::Executor* executor = count > 0 ? metered(lease) : nullptr;
  if (executor != nullptr) executor->meter().add_rows(*executor->figures_of(sql), count);
}

void statement_ran(Lease& lease, std::string_view sql, std::optional<lumapool_error_kind> error,
                   std::int64_t rows_changed, std::string_view sqlstate) {
  if (detail::Executor* executor = metered(lease)) {
    detail::Meter& meter = executor->meter();
    meter.count_rows(rows_changed);
    error ? meter.fail(*error, sqlstate) : meter.finish();
  }
  detail::connection_of(lease).note_foreign(sql, error);
}

void leave_unfinished(Lease& lease) {
  const detail::Connection& connection = detail::connection_of(lease);
  if (connection.is_usable()) connection.executor().footprint().set_unfinished(true);
}

void validate(Lease& lease) {
  detail::Connection& connection = detail::connection_of(lease);
  if (!connection.is_usable()) return;
  const detail::Duration longest = connection.executor().config().validation_timeout;
  try {
    connection.time_limit().run_anywhere(detail::after(detail::monotonic_now(), longest),
                                         detail::run_test_query);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): is_lost() tells.
  }
}

bool is_quiet(const Lease& lease) {
  const detail::Link& link = detail::connection_of(lease).link();
  return link.socket() && !link.socket()->has_input();  // A hang-up or a cut reads as input too.
}

bool has_unread_input(const Lease& lease) {
  const detail::Link& link = detail::connection_of(lease).link();
  return link.socket() && link.socket()->has_input();
}

bool is_lost(const Lease& lease) {
  const detail::Link& link = detail::connection_of(lease).link();
  return link.is_lost() || (link.socket() && link.socket()->has_hung_up());
}

bool holds_state(const Lease& lease) {
  const detail::Connection& connection = detail::connection_of(lease);
  return !connection.is_within_reach() || connection.executor().footprint().needs_rollback();
}

bool in_transaction(const Lease& lease) {
  const detail::Connection& connection = detail::connection_of(lease);
  return !connection.is_within_reach() || connection.executor().footprint().in_transaction();
}

bool is_inherited(const Lease& lease) { return detail::connection_of(lease).is_inherited(); }

bool is_within_reach(const Lease& lease) { return detail::connection_of(lease).is_within_reach(); }

bool has_time_limit(const Lease& lease) { return detail::connection_of(lease).has_time_limit(); }

bool can_interrupt(const Lease& lease) {
  return detail::connection_of(lease).time_limit().can_interrupt();
}

bool run_in_time(Lease& lease, detail::FunctionRef<void()> call, std::chrono::nanoseconds& spent) {
  detail::Connection& connection = detail::connection_of(lease);
  return connection.is_within_reach() && connection.run_foreign(call, spent);
}

bool run_in_time_on_worker(Lease& lease, std::function<void()> call) {
  std::chrono::nanoseconds spent{};
  return run_in_time_on_worker(lease, std::move(call), spent);
}

bool run_in_time_on_worker(Lease& lease, std::function<void()> call,
                           std::chrono::nanoseconds& spent) {
  detail::Connection& connection = detail::connection_of(lease);
  return connection.is_within_reach() && connection.run_foreign_anywhere(std::move(call), spent);
}

bool belongs_to_transaction(const Lease& lease) {
  const detail::Connection& connection = detail::connection_of(lease);
  return detail::Loan::is_loan(*detail::Access::entry(lease)) && connection.is_within_reach() &&
         connection.executor().footprint().is_managed();
}

Lender::Lender(const Lease& lease) {
  const detail::Entry* entry = detail::Access::entry(lease);
  if (entry == nullptr || detail::Loan::is_loan(*entry)) {
    throw UsageError("this lease is empty, or belongs to a transaction or a callback");
  }
  engine_ = entry->member->engine->shared_from_this();
}

Lease Lender::acquire(std::source_location where) const {
  return detail::Access::lease(engine_->borrow({.where = where}));
}

CallbackThreads::CallbackThreads() : relay_(std::make_shared<detail::Relay>()) {}

void CallbackThreads::use(Start start) { relay_->use(std::move(start)); }

void CallbackThreads::acquire_async(Pool& pool, AcquireCallback done, const std::stop_token& stop,
                                    std::source_location where) const {
  detail::Access::engine(pool)->borrow_async({.where = where, .stop = stop}, std::move(done),
                                             relay_);
}

std::unique_ptr<Pool> open_pool(Config config, const lumapool_driver& driver) {
  return detail::Access::pool(detail::Engine::start(std::move(config),
                                                    detail::make_system_runtime(),
                                                    [driver](std::string_view) { return driver; }));
}

void log(Pool& pool, LogLevel level, std::string_view line) {
  const auto& engine = detail::Access::engine(pool);
  if (!engine->is_inherited()) engine->log().write(level, line);
}

}  // namespace lumapool::integration
