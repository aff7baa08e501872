// promotion_test.cc: a primary fails under write load, and the pools move to its promoted standby.
// A backend's three routes go through each failure together, as a cluster survives only one.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <future>
#include <list>
#include <set>
#include <sstream>

#include "tests/failover/cluster.h"
#include "tests/failover/write_load.h"
#include "tests/support/eventually.h"
#include "tests/support/proxy.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using Clock = WriteLoad::Clock;

class Promotion : public testing::TestWithParam<Backend> {
 protected:
  void start_writing(int primary_port, std::chrono::milliseconds statement_timeout = {}) {
    for (const Target& route : cluster.routes()) {
      Config config = config_for(route, {primary_port, cluster[1].port()});
      config.statement_timeout = statement_timeout;
      loads.emplace_back(GetParam(), config, 4);
    }
    expect_writes_from_now_on();
  }

  void expect_writes_from_now_on() {
    const Clock::time_point now = Clock::now();
    for (WriteLoad& load : loads) {
      EXPECT_TRUE(eventually([&] { return load.all_wrote_after(now).has_value(); }))
          << load.pool().config().pool_name;
    }
  }

  // Has each pool wait for a write that sleeps on the old primary alone: sent again, it would land.
  std::vector<std::future<void>> start_stuck_writes() {
    const bool is_postgres = GetParam() == Backend::postgres;
    const std::string sql = fmt::format(
        "INSERT INTO writes SELECT -1, 0, 0 FROM (SELECT {}(CASE {} WHEN {} THEN 600 ELSE 0 END)) "
        "t",
        is_postgres ? "pg_sleep" : "sleep", server_port_sql(GetParam()), cluster[0].port());
    std::vector<std::future<void>> stuck;
    for (WriteLoad& load : loads) {
      stuck.push_back(std::async(std::launch::async, [&load, sql] { load.pool().execute(sql); }));
    }
    const char* sleepers =
        is_postgres
            ? "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
            : "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'";
    EXPECT_TRUE(eventually([&] { return cluster[0].admin(sleepers) == "3"; }));
    return stuck;
  }

  void expect_every_writer_on_the_standby() {
    const std::string sql =
        fmt::format("SELECT count(DISTINCT writer) FROM writes WHERE port = {}", cluster[1].port());
    EXPECT_TRUE(eventually([&] { return cluster[1].admin(sql) == "12"; })) << cluster[1].admin(sql);
  }

  // "writer|serial" for each row that the server took itself or, with `anywhere`, has at all.
  std::multiset<std::string> rows_of(std::size_t server, bool anywhere) {
    std::istringstream lines(
        cluster[server].admin(fmt::format("SELECT writer, serial FROM writes WHERE {} OR port = {}",
                                          anywhere, cluster[server].port())));
    std::multiset<std::string> rows;
    for (std::string line; std::getline(lines, line);) rows.insert(line);
    return rows;
  }

  // Stops the load. Gives each pool's writes.
  std::vector<std::vector<WriteLoad::Write>> expect_each_write_once(bool old_primary_runs) {
    std::vector<std::vector<WriteLoad::Write>> tried;
    for (WriteLoad& load : loads) tried.push_back(load.stop());
    std::multiset<std::string> rows = rows_of(1, !old_primary_runs);
    if (old_primary_runs) rows.merge(rows_of(0, false));
    for (const auto& writes : tried) {
      for (const WriteLoad::Write& write : writes) {
        const std::string row = fmt::format("{}|{}", write.writer, write.serial);
        EXPECT_LE(rows.count(row), 1) << "replayed: " << row;
        EXPECT_TRUE(rows.contains(row) || !write.acknowledged) << "lost: " << row;
      }
    }
    EXPECT_EQ(rows.count("-1|0"), 0) << "a stuck write was sent again";
    return tried;
  }

  Cluster cluster{GetParam(), 1};
  Proxy network{cluster[0].port()};
  std::list<WriteLoad> loads;
};

TEST_P(Promotion, AfterACrashResumesWritesAndReplaysNone) {
  start_writing(cluster[0].port());
  std::vector<std::future<void>> stuck = start_stuck_writes();
  cluster[0].crash();
  cluster.promote(1);
  for (std::future<void>& write : stuck) EXPECT_THROW(write.get(), ConnectionError);
  expect_every_writer_on_the_standby();
  expect_each_write_once(false);
}

TEST_P(Promotion, AfterAFreezeResumesWritesAndReplaysNone) {
  start_writing(network.port(), 2s);
  std::list<Pool> resting;  // With no statement under way, they need no statement_timeout.
  for (const Target& route : cluster.routes()) {
    resting.emplace_back(config_for(route, {network.port(), cluster[1].port()}));
  }
  network.freeze();
  cluster.promote(1);
  expect_every_writer_on_the_standby();
  for (Pool& pool : resting) {
    EXPECT_EQ(pool.query_value<int>("SELECT " + server_port_sql(GetParam())), cluster[1].port());
  }
  network.cut();
  expect_each_write_once(false);
}

TEST_P(Promotion, AfterAFreezeMovesAPoolWhoseEveryConnectionIsStuckWithNoTimeoutSet) {
  std::list<Pool> pools;
  std::vector<std::future<void>> stuck;
  std::vector<Lease> leases;
  for (const Target& route : cluster.routes()) {
    Config config = config_for(route, {network.port(), cluster[1].port()});
    config.maximum_pool_size = config.minimum_idle = 1;
    leases.push_back(pools.emplace_back(config).acquire());
  }
  network.freeze();
  stuck.reserve(leases.size());
  for (Lease& lease : leases) {
    stuck.push_back(std::async(
        std::launch::async, [lease = std::move(lease)]() mutable { lease.execute("SELECT 1"); }));
  }
  cluster.promote(1);
  for (Pool& pool : pools) {
    EXPECT_NO_THROW(EXPECT_EQ(pool.query_value<int>("SELECT " + server_port_sql(GetParam())),
                              cluster[1].port()));
  }
  for (std::size_t route = 0; route < stuck.size(); ++route) {
    if (cluster.routes()[route].plugin == "odbc") continue;  // It has no socket to cut.
    EXPECT_EQ(stuck[route].wait_for(20s), std::future_status::ready);
  }
  network.cut();
  for (std::future<void>& statement : stuck) EXPECT_THROW(statement.get(), ConnectionError);
}

TEST_P(Promotion, AfterADemotionLeavesTheOldPrimaryThoughItStillAnswers) {
  start_writing(cluster[0].port());
  cluster.make_primary_read_only();
  for (WriteLoad& load : loads) {
    EXPECT_TRUE(eventually([&] { return load.pool().stats().total == 0; }));
  }
  cluster.promote(1);
  expect_every_writer_on_the_standby();
  for (const auto& writes : expect_each_write_once(true)) {
    EXPECT_FALSE(std::ranges::all_of(writes, &WriteLoad::Write::acknowledged))
        << "the write that was refused was sent again";
  }
  EXPECT_TRUE(eventually([&] { return cluster[0].connection_count() == 0; }));
}

INSTANTIATE_TEST_SUITE_P(, Promotion, testing::Values(Backend::postgres, Backend::mariadb),
                         [](const auto& test) {
                           return test.param == Backend::postgres ? "postgres" : "mariadb";
                         });

}  // namespace
}  // namespace lumapool::test
