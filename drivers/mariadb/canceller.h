// canceller.h: stops a session's statement from a second connection, if that reaches its server.
//
// A session's id means another session on another node behind a load balancer, or after a restart.
#pragma once

#include <functional>
#include <string>

#include "drivers/common/session.h"

namespace lumapool::drivers::mariadb {

class Canceller {
 public:
  // `run` is the session's own, and `kill_sql` names it.
  Canceller(const Session::RunSql& run, std::string kill_sql);

  // `log_in` opens a connection that lasts as long as the function it returns. Throws Failure.
  void cancel(const std::function<Session::RunSql()>& log_in) const;

 private:
  std::string server_;
  std::string kill_sql_;
};

}  // namespace lumapool::drivers::mariadb
