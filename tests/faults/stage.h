// stage.h: the fixture of the tests whose pool is in the test's own process.
#pragma once

#include <gmock/gmock.h>
#include <lumapool/lumapool.h>

#include <string>
#include <vector>

#include "tests/support/eventually.h"
#include "tests/support/proxy.h"
#include "tests/support/target.h"

namespace lumapool::test {

using namespace std::chrono_literals;

/// `config` has default settings, and leads to the route's shared server through `network`.
class Stage : public testing::TestWithParam<Target> {
 protected:
  Server& server = GetParam().shared_server();
  Proxy network{server.port()};
  Config config = GetParam().login(network.port()).as<Config>();
  const bool on_postgres = GetParam().backend == Backend::postgres;

  void make_empty_table() {
    server.admin("DROP TABLE IF EXISTS note; CREATE TABLE note (id int PRIMARY KEY)");
  }
  [[nodiscard]] std::string stored_notes() const {
    return server.admin("SELECT id FROM note ORDER BY id");
  }
  [[nodiscard]] std::int64_t session_of(Lease&& lease) const { return session_of(lease); }
  [[nodiscard]] std::int64_t session_of(Lease& lease) const {
    return lease.query_value<std::int64_t>(on_postgres ? "SELECT pg_backend_pid()"
                                                       : "SELECT connection_id()");
  }
};

inline std::vector<Lease> borrow(Pool& pool, int count) {
  std::vector<Lease> leases(count);
  for (Lease& lease : leases) lease = pool.acquire();
  return leases;
}

/// Runs a suite on the routes that reach a server and that `wanted` accepts.
#define INSTANTIATE_FOR_ROUTES(suite, wanted)                                           \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(targets([](const Target& route) { \
                             return route.has_server() && (wanted);                     \
                           })),                                                         \
                           testing::PrintToStringParamName())

}  // namespace lumapool::test
