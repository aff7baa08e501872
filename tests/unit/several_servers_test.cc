// several_servers_test.cc: replicas, and leaving a frozen primary, on real threads.
#include <thread>

#include "tests/support/eventually.h"
#include "tests/unit/pool_of_one.h"

namespace lumapool::test {
namespace {

using SeveralServers = PoolOfOne;

TEST_F(SeveralServers, ReplicasShareWhatAsksForThemAndThePrimaryStandsIn) {
  FakeServer second;
  for (FakeServer* replica : {&standby, &second}) replica->set(&State::replica, true);
  config.failover_urls = {standby.url(), second.url()};
  config.validation_timeout = 20s;
  Pool pool(config);
  const auto read = [&](int times) {
    while (times-- > 0) pool.transaction({.replica = true}, [&] { pool.execute("SELECT 2"); });
  };
  read(10);
  pool.execute("SELECT 3");
  EXPECT_EQ(standby.count("SELECT 2"), 5);
  EXPECT_EQ(second.count("SELECT 2"), 5);
  EXPECT_EQ(server.count("SELECT 3"), 1);
  EXPECT_TRUE(
      eventually([&] { return log().find("'test (replica)': opened") != std::string::npos; }));

  for (FakeServer* replica : {&standby, &second}) replica->set(&State::down, true);
  pool.soft_evict();
  read(3);
  EXPECT_EQ(server.count("SELECT 2"), 3);
  second.set(&State::down, false);
  EXPECT_TRUE(eventually([&] { return read(1), second.count("SELECT 2") > 5; }));
}

TEST_F(SeveralServers, FullPoolStuckOnAFrozenPrimaryMovesOnceAnotherIsPromoted) {
  config.failover_urls = {standby.url()};
  config.validation_timeout = 200ms;
  standby.set(&State::replica, true);
  Pool pool(config);
  Lease lease = pool.acquire();
  server.set(&State::frozen, true);
  const std::jthread stuck([&] { lease.execute("INSERT 1"); });
  EXPECT_TRUE(eventually([&] { return standby.count("IS REPLICA") >= 1; }));
  EXPECT_EQ(server.state().attempts, 1) << "a slow statement is no reason to pass the maximum";
  standby.set(&State::replica, false);
  EXPECT_NO_THROW(pool.execute("INSERT 2"));
  EXPECT_EQ(standby.count("INSERT 2"), 1);
  EXPECT_EQ(standby.count("INSERT 1"), 0);
  server.set(&State::frozen, false);
}

void read_stream(Lease& lease) {
  for (const Row& row : lease.query("SELECT 2")) EXPECT_GT(row.get<int>(0), 0);
}

TEST_F(SeveralServers, FullPoolStuckWithinAStreamMovesToo) {
  config.failover_urls = {standby.url()};
  Pool pool(config);
  Lease lease = pool.acquire();
  server.set(&State::holds_rows, true);
  const std::jthread stuck([&] { EXPECT_THROW(read_stream(lease), ConnectionError); });
  EXPECT_TRUE(eventually([&] { return server.state().fetches > 0; }));
  server.set(&State::frozen, true);
  EXPECT_NO_THROW(pool.execute("INSERT 2"));
  EXPECT_EQ(standby.count("INSERT 2"), 1);
  server.set(&State::holds_rows, false);
  server.set(&State::frozen, false);
}

TEST_F(SeveralServers, ReconfiguringCutsNothingOnTheSecondServerThoughTheFirstIsSilent) {
  config.failover_urls = {standby.url()};
  config.maximum_pool_size = 2;
  server.set(&State::frozen, true);
  Pool pool(config);
  Lease lease = pool.acquire();
  standby.set(&State::holds_rows, true);
  const std::jthread slow([&] { EXPECT_NO_THROW(read_stream(lease)); });
  EXPECT_TRUE(eventually([&] { return standby.state().fetches > 0; }));
  config.connection_init_sql = "SELECT 3";
  pool.reconfigure(config);
  EXPECT_NO_THROW(pool.execute("INSERT 2"));
  standby.set(&State::holds_rows, false);
  server.set(&State::frozen, false);
}

}  // namespace
}  // namespace lumapool::test
