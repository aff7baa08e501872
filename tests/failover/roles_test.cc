// roles_test.cc: which server of a healthy cluster gets the work, on each route.
#include <gmock/gmock.h>
#include <lumapool/lumapool.h>

#include <map>

#include "tests/failover/cluster.h"
#include "tests/support/eventually.h"
#include "tests/support/proxy.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using testing::Ge;
using testing::HasSubstr;
using testing::Key;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

const Cluster& shared_cluster(Backend backend) {
  static std::map<Backend, Cluster> clusters;
  return clusters.try_emplace(backend, backend, 2).first->second;
}

class Roles : public testing::TestWithParam<Target> {
 protected:
  // A replica that is slow on a loaded machine should not count as one that has failed.
  static Config patient(const std::vector<int>& ports) {
    Config config = config_for(GetParam(), ports);
    config.validation_timeout = 10s;
    return config;
  }

  static int port_of(Pool& pool, const TransactionOptions& options = {}) {
    return pool.transaction(options, [&] {
      return pool.query_value<int>("SELECT " + server_port_sql(GetParam().backend));
    });
  }

  // How many of 20 transactions that ask for a replica go to each port.
  static std::map<int, int> spread(Pool& pool) {
    std::map<int, int> counts;
    for (int round = 0; round < 20; ++round) {
      try {
        ++counts[port_of(pool, {.replica = true})];
      } catch (const ConnectionError&) {  // It was lent just as its server went.
        ++counts[0];
      }
    }
    return counts;
  }

  static bool spreads_over(Pool& pool, const std::map<int, int>& counts) {
    return eventually([&] { return spread(pool) == counts; });
  }

  const Cluster& cluster = shared_cluster(GetParam().backend);
  int primary = cluster[0].port();
  int first = cluster[1].port();
  int second = cluster[2].port();
};

TEST_P(Roles, AreCheckedAtConnect) {
  Pool past_replicas(patient({first, second, primary}));
  EXPECT_EQ(port_of(past_replicas), primary);

  Config config = patient({primary, first});
  config.server_role = ServerRole::replica;
  Pool past_primary(config);
  EXPECT_EQ(port_of(past_primary, {.read_only = true}), first);

  config = patient({first});
  Pool any(config);
  EXPECT_EQ(port_of(any, {.read_only = true}), first);

  EXPECT_THAT([&] { Pool{patient({first, second})}; },
              ThrowsMessage<ConnectionError>(HasSubstr("read-only, but server_role is primary")));
}

TEST_P(Roles, FrozenFirstUrlDoesNotCostItsTimeout) {
  Proxy frozen(first);
  frozen.freeze();
  Config config = patient({frozen.port(), primary});
  config.connection_timeout = 60s;
  const auto start = std::chrono::steady_clock::now();
  Pool pool(config);
  EXPECT_EQ(port_of(pool), primary);
  EXPECT_LT(std::chrono::steady_clock::now() - start, 15s);
  EXPECT_THAT(frozen.accepted_connections(), Ge(1));
  frozen.thaw();
}

TEST_P(Roles, ReplicasAreNeverUsedUnasked) {
  Pool pool(patient({primary, first, second}));
  EXPECT_THAT(spread(pool), UnorderedElementsAre(Key(first), Key(second)));
  for (int round = 0; round < 4; ++round) {
    EXPECT_EQ(port_of(pool, {.read_only = true}), primary);
    EXPECT_EQ(pool.query_value<int>("SELECT " + server_port_sql(GetParam().backend)), primary);
    // Part of a transaction on the primary, it must see that one's writes.
    EXPECT_EQ(pool.transaction([&] { return port_of(pool, {.replica = true}); }), primary);
  }
}

TEST_P(Roles, ReplicasShareTheWorkEvenlyAndThePrimaryStandsIn) {
  std::optional<Proxy> to_first(first);
  std::optional<Proxy> to_second(second);
  Config config = patient({primary, to_first->port(), to_second->port()});
  config.validation_timeout = 500ms;
  config.statement_timeout = 20s;
  Pool pool(config);
  EXPECT_TRUE(spreads_over(pool, {{first, 10}, {second, 10}}));

  to_first->freeze();
  to_first->cut();
  EXPECT_TRUE(spreads_over(pool, {{second, 20}}));
  to_second.reset();
  EXPECT_TRUE(spreads_over(pool, {{primary, 20}}));
  EXPECT_THROW(pool.transaction({.replica = true}, [&] { pool.execute("DELETE FROM writes"); }),
               ReadOnlyError);
  to_first->thaw();
  EXPECT_TRUE(spreads_over(pool, {{first, 20}}));
}

TEST_P(Roles, WriteThatTheBorrowerMadeReadOnlyMovesNothing) {
  Pool pool(patient({primary, first}));
  EXPECT_THROW(pool.transaction({.read_only = true}, [&] { pool.execute("DELETE FROM writes"); }),
               ReadOnlyError);
  EXPECT_EQ(port_of(pool), primary);
  EXPECT_EQ(pool.stats().closed, 0);
}

TEST(FailoverExample, WritesOnThePrimaryAndReadsOnAReplica) {
  const Cluster& cluster = shared_cluster(Backend::postgres);
  cluster[0].admin("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)");
  ASSERT_TRUE(
      eventually([&] { return cluster[1].admin("SELECT to_regclass('orders')") == "orders"; }));
  const Target route = target("postgres");
  const Command example{
      .arguments = {"examples/failover/failover", route.login(cluster[1].port()).url,
                    route.login(cluster[0].port()).url},
      .environment = {std::string("PGUSER=") + Server::username,
                      std::string("PGPASSWORD=") + Server::password}};
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(run(example), testing::ContainsRegex("primary: 2, on a replica: [12]"));
  }
}

INSTANTIATE_TEST_SUITE_P(, Roles, testing::ValuesIn(targets(&Target::has_server)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lumapool::test
