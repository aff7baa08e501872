#include "core/pool/chores.h"

#include <fmt/format.h>

#include "core/config/secrets.h"
#include "core/config/settings.h"
#include "core/pool/loan.h"

namespace lumapool::detail {
namespace {

// Servers quote values and SQL in a statement's error, so a log gets only its SQLSTATE.
std::string loggable_current_error() {
  try {
    throw;
  } catch (const SqlError& error) {
    return fmt::format("a statement failed with SQLSTATE {}", error.sqlstate());
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "a callback threw an exception of unknown type";
  }
}

template <typename Work>
ChoreOutcome attempt(Connection& connection, CloseReason on_failure, const Work& work) {
  ChoreOutcome outcome;
  try {
    work(outcome);
  } catch (...) {
    outcome.unfit = connection.link().is_lost() ? CloseReason::lost : on_failure;
    outcome.problem = loggable_current_error();
  }
  return outcome;
}

void call_back(const std::function<void(Lease&)>& callback, Connection& connection) {
  if (!callback || !connection.host().may_call_back()) return;
  Loan loan(connection);
  callback(loan.lease());
}

void set_up(Connection& connection) {
  Executor& executor = connection.executor();
  if (!connection.host().may_call_back()) throw PoolClosedError("the pool is closed");
  executor.footprint().forget();
  executor.run({executor.config().connection_init_sql}, {});
  call_back(executor.config().after_connect, connection);
  connection.make_ready();
  connection.end_borrow();
  if (executor.footprint().in_transaction()) {
    throw ConfigError("connection_init_sql or after_connect leaves a transaction open");
  }
  executor.footprint().forget();
}

// Empty if the server has the role that is wanted, or cannot tell.
std::string role_problem(Executor& executor) {
  const ServerRole wanted = wanted_role(executor.config());
  const char* question = executor.link().info().is_replica_sql;
  if (wanted == ServerRole::any || question == nullptr) return "";
  const bool is_replica = executor.run_own(question) != "0";
  if (is_replica == (wanted == ServerRole::replica)) return "";
  return is_replica ? "the server is read-only, but server_role is primary"
                    : "the server takes writes, but server_role is replica";
}

}  // namespace

void run_test_query(Executor& executor) {
  const std::string& custom = executor.config().connection_test_query;
  const char* usual = executor.link().info().validation_sql;
  executor.run_own(!custom.empty() ? custom : usual != nullptr ? usual : "SELECT 1");
}

Opening open_connection(const std::shared_ptr<const Source>& source,
                        const std::shared_ptr<const Config>& config, ConnectionHost& host) {
  const std::string server = hide_passwords(source->url());
  const auto describe = [&](std::string_view problem) {
    return fmt::format("cannot connect to {}: {}", server, problem);
  };
  const auto in_full = [&](const std::exception& error) {
    return fmt::format("pool '{}': {}", config->pool_name, describe(error.what()));
  };
  std::string_view step;
  Opening opening;
  try {
    auto connection = std::make_shared<Connection>(source, config, host);
    const std::string problem = role_problem(connection->executor());
    if (!problem.empty()) throw ConnectionError(problem, "08004");
    step = "connection_init_sql or after_connect: ";
    set_up(*connection);
    step = "connection_test_query: ";
    if (!config->connection_test_query.empty()) run_test_query(connection->executor());
    opening.connection = std::move(connection);
    return opening;
  } catch (const ConfigError& error) {
    opening = {.error = std::make_exception_ptr(ConfigError(in_full(error))), .refused = true};
    opening.problem = describe(error.what());
  } catch (const LoginError& error) {
    opening = {.error = std::make_exception_ptr(
                   LoginError(in_full(error), error.sqlstate(), error.vendor_code())),
               .refused = true};
    opening.problem = describe(error.what());
  } catch (const DatabaseError& error) {
    const Error located(std::string(step) + error.what());
    opening.error = std::make_exception_ptr(
        ConnectionError(in_full(located), error.sqlstate(), error.vendor_code()));
    opening.problem = describe(std::string(step) + loggable_current_error());
  } catch (...) {
    const Error located(std::string(step) + loggable_current_error());
    opening.error = std::make_exception_ptr(ConnectionError(in_full(located)));
    opening.problem = describe(located.what());
  }
  return opening;
}

bool has_wanted_role(const std::shared_ptr<const Source>& source,
                     const std::shared_ptr<const Config>& config, ConnectionHost& host) {
  try {
    return role_problem(Connection(source, config, host).executor()).empty();
  } catch (...) {
    return false;
  }
}

ChoreOutcome validate(Connection& connection) {
  return attempt(connection, CloseReason::lost, [&](ChoreOutcome& outcome) {
    run_test_query(connection.executor());
    outcome.problem = role_problem(connection.executor());
    if (!outcome.problem.empty()) outcome.unfit = CloseReason::wrong_role;
  });
}

ChoreOutcome clean(Connection& connection) {
  return attempt(connection, CloseReason::unclean, [&](ChoreOutcome& outcome) {
    Executor& executor = connection.executor();
    Footprint& footprint = executor.footprint();
    try {
      executor.discard_open();
    } catch (const SqlError&) {  // NOLINT(bugprone-empty-catch): in rows that nobody wanted.
    }
    outcome.rolled_back = footprint.in_transaction();
    if (footprint.needs_rollback()) executor.rollback();
    if (footprint.borrower_did() == 0) return;

    const lumapool_reset_outcome reset = executor.reset();
    if (reset == LUMAPOOL_RESET_IMPOSSIBLE) {
      outcome.unfit = CloseReason::unclean;
      return;
    }
    outcome.was_reset = true;
    if (reset == LUMAPOOL_RESET_WHOLE) set_up(connection);
    footprint.forget();
  });
}

ChoreOutcome take_leave(Connection& connection) {
  return attempt(connection, CloseReason::evicted, [&](ChoreOutcome& /*outcome*/) {
    if (connection.link().is_lost()) return;
    Executor& executor = connection.executor();
    if (!executor.config().before_close) return;
    // The callback must not find itself in the last borrower's transaction, and commit it.
    executor.discard_open();
    if (executor.footprint().needs_rollback()) executor.rollback();
    call_back(executor.config().before_close, connection);
    connection.end_borrow();
  });
}

}  // namespace lumapool::detail
