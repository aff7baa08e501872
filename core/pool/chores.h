// chores.h: the work that the pool does on a connection. Each call may block, and none throws.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "core/sql/connection.h"
#include "lumapool/monitor.h"

namespace lumapool::detail {

struct Opening {
  std::shared_ptr<Connection> connection{};  // Or else:
  std::exception_ptr error{};
  std::string problem{};  // Fit for a log.
  bool refused = false;   // Trying again soon will not help.
};

struct ChoreOutcome {
  std::optional<CloseReason> unfit{};
  std::string problem{};  // Fit for a log.
  bool rolled_back = false;
  bool was_reset = false;
};

// Connects, checks the server's role, and runs the set-up.
Opening open_connection(const std::shared_ptr<const Source>& source,
                        const std::shared_ptr<const Config>& config, ConnectionHost& host);
// Connects only to ask. False if that fails.
bool has_wanted_role(const std::shared_ptr<const Source>& source,
                     const std::shared_ptr<const Config>& config, ConnectionHost& host);
ChoreOutcome validate(Connection& connection);
// Undoes what the borrower left.
ChoreOutcome clean(Connection& connection);
// Runs before_close.
ChoreOutcome take_leave(Connection& connection);

// The statement of a validation. Unlike the rest, it throws.
void run_test_query(Executor& executor);

}  // namespace lumapool::detail
