// odbc.cc: `./dev bench odbc`: batches and long results through each ODBC driver.
#include "drivers/common/odbc_string.h"
#include "tests/bench/query_bulk.h"
#include "tests/bench/race.h"
#include "tests/support/target.h"

namespace lumapool::bench {
namespace {

NativeRoute route_through(const std::string& name, const std::string& target,
                          const std::string& more_keywords = "") {
  const test::Login login = test::target(target).login();
  const drivers::OdbcString whole(login.url.substr(login.url.find(':') + 1) + more_keywords,
                                  login.username, login.password);
  return {name, "", "odbc:" + whole.text(), {}};
}

void run(int argc, char** argv) {
  Race race{.rounds = 3};
  race.read_options(argc, argv);
  std::vector<NativeRoute> routes{route_through("psqlODBC", "odbc_postgres"),
                                  route_through("MariaDB Connector/ODBC", "odbc_mariadb")};
  print_machine();
  print_batch_table(routes, race.rounds);
  routes.push_back(route_through("psqlODBC, UseDeclareFetch=1;Fetch=1000", "odbc_postgres",
                                 ";UseDeclareFetch=1;Fetch=1000"));
  routes.push_back(route_through("SQLite ODBC", "odbc_sqlite"));
  print_buffering_table(routes, race.rounds);
}

}  // namespace
}  // namespace lumapool::bench

int main(int argc, char** argv) {
  return lumapool::bench::exit_code_of([&] { lumapool::bench::run(argc, argv); });
}
