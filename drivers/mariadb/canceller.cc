// canceller.cc: tells one server from another, and looks for the right one.
#include "drivers/mariadb/canceller.h"

#include <utility>

namespace lumapool::drivers::mariadb {
namespace {

// Enough to come round a cluster whose balancer takes the nodes in turn.
constexpr int most_logins = 5;

// The high bits of MariaDB's UUID_SHORT are the server's id and the time of its start.
std::string identify_server(const Session::RunSql& run) {
  return run("SELECT CONCAT_WS(' ', @@hostname, @@port"
             " /*M! , UUID_SHORT() >> 24 */ /*!50700 , @@server_uuid */)")
      .at(0);
}

}  // namespace

Canceller::Canceller(const Session::RunSql& run, std::string kill_sql)
    : server_(identify_server(run)), kill_sql_(std::move(kill_sql)) {}

void Canceller::cancel(const std::function<Session::RunSql()>& log_in) const {
  for (int logins = 0; logins < most_logins; ++logins) {
    const Session::RunSql run = log_in();
    if (identify_server(run) != server_) continue;
    run(kill_sql_);
    return;
  }
}

}  // namespace lumapool::drivers::mariadb
