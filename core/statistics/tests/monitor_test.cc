// monitor_test.cc: what Monitor reads after real statements and transactions.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lumapool/integration.h>
#include <lumapool/lumapool.h>
#include <lumapool/monitor.h>

#include <future>
#include <thread>

#include "tests/support/eventually.h"
#include "tests/support/target.h"

namespace lumapool {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

Config on(const std::string& target) { return test::target(target).login().as<Config>(); }

StatementStatistics figures(const Monitor& monitor, std::string_view fingerprint) {
  const auto all = monitor.snapshot()->statements;
  const auto found = std::ranges::find(all, fingerprint, &StatementStatistics::fingerprint);
  return found != all.end() ? *found : StatementStatistics{};
}

class Measured : public testing::TestWithParam<std::string> {
 protected:
  Measured() {
    pool.execute("DROP TABLE IF EXISTS item; CREATE TABLE item (id int PRIMARY KEY, name text)");
    monitor.emplace(pool);
  }
  StatementStatistics of(std::string_view fingerprint) { return figures(*monitor, fingerprint); }
  SqlTotals totals() { return monitor->snapshot()->sql; }

  static Config of_one() {
    Config config = on(GetParam());
    config.maximum_pool_size = 1;
    return config;
  }
  Pool pool{of_one()};
  std::optional<Monitor> monitor;
};
INSTANTIATE_TEST_SUITE_P(, Measured, testing::Values("sqlite", "postgres"),
                         [](const auto& test) { return test.param; });

TEST_P(Measured, StatementsThatDifferInValuesCountAsOne) {
  EXPECT_THAT(monitor->snapshot()->statements, testing::IsEmpty());  // It was off until now.
  pool.execute("INSERT INTO item VALUES (1, 'a'), (2, 'b')");
  pool.execute("insert into item values (?, ?)", 3, "c");
  pool.execute_batch("INSERT INTO item VALUES (?, ?)", std::vector{std::tuple(4, "d")});
  EXPECT_THROW(pool.execute("INSERT INTO item VALUES (1, 'secret')"), ConstraintError);
  EXPECT_EQ(pool.query_all<int>("SELECT id FROM item WHERE id IN (1, 2, 3)").size(), 3);
  EXPECT_EQ(pool.query_value<int>("SELECT id FROM item WHERE id IN (4)"), 4);
  EXPECT_EQ(pool.query_all<int>("DELETE FROM item RETURNING id").size(), 4);

  const StatementStatistics insert = of("INSERT INTO item VALUES (?, ?)");
  EXPECT_EQ(std::tuple(insert.calls, insert.errors, insert.rows), std::tuple(4, 1, 4));
  EXPECT_GT(insert.p50, 0ns);
  EXPECT_GE(insert.max_time, insert.p99);
  EXPECT_GT(insert.total_time, insert.max_time);
  EXPECT_EQ(of("SELECT id FROM item WHERE id IN (?)").rows, 4);
  EXPECT_EQ(of("DELETE FROM item RETURNING id").rows, 4);
  EXPECT_EQ(std::tuple(totals().statement_time.count(), totals().errors, totals().rows),
            std::tuple(7, 1, 12));
}

TEST_P(Measured, AScriptIsOneCall) {
  pool.execute("INSERT INTO item VALUES (1, 'a'); DELETE FROM item");
  EXPECT_THROW(pool.transaction([&] { pool.execute("DELETE FROM item; COMMIT"); }), UsageError);
  EXPECT_EQ(of("INSERT INTO item VALUES (?, ?); DELETE FROM item").rows, 2);
  EXPECT_EQ(of("DELETE FROM item; COMMIT").errors, 1);
  EXPECT_EQ(std::pair(totals().statement_time.count(), totals().running), std::pair(2UL, 0));
}

TEST_P(Measured, AStreamRunsUntilItsRowsAreReadOrDropped) {
  pool.execute("INSERT INTO item VALUES (1, 'a'), (2, 'b')");
  Lease lease = pool.acquire();
  {
    Rows rows = lease.query("SELECT id FROM item");
    ASSERT_NE(rows.begin(), rows.end());
    const StatementStatistics select = of("SELECT id FROM item");
    EXPECT_EQ(std::pair(select.running, select.calls), std::pair(1, 0UL));
    const Snapshot now = *monitor->snapshot(0);
    EXPECT_EQ(now.connections.at(0).statement_id, select.id);
    EXPECT_THAT(now.statements, ElementsAre(Field(&StatementStatistics::id, select.id)));
  }
  EXPECT_EQ(totals().running, 0);
  Rows orphan = lease.query("SELECT id FROM item");
  lease.discard();
  EXPECT_TRUE(eventually([&] { return pool.stats().opened == 2; }));
  const StatementStatistics select = of("SELECT id FROM item");
  EXPECT_EQ(std::tuple(select.running, select.calls, select.errors), std::tuple(0, 2, 0));
}

TEST_P(Measured, CountsStatementsThatWereStillPrepared) {
  for (int id = 0; id < 5; ++id) pool.execute("DELETE FROM item WHERE id = ?", id);
  EXPECT_EQ(std::pair(totals().cache_hits, totals().cache_misses), std::pair(4UL, 1UL));
}

TEST_P(Measured, CountsTransactionsHoweverTheyBeginAndEnd) {
  pool.transaction([&] {
    pool.transaction({.propagation = Propagation::savepoint}, [] {});
    std::this_thread::sleep_for(5ms);
  });
  EXPECT_THROW(pool.transaction([] { throw std::range_error(""); }), std::range_error);
  pool.execute("BEGIN; DELETE FROM item; COMMIT");
  pool.execute("BEGIN; ROLLBACK");
  pool.execute("DELETE FROM item");
  pool.acquire().execute("BEGIN");
  Lease lease = pool.acquire();
  lease.execute("BEGIN");
  lease.discard();

  EXPECT_TRUE(eventually([&] { return totals().rollbacks == 4; }));
  EXPECT_EQ(totals().commits, 2);
  EXPECT_EQ(totals().transaction_time.count(), 6);
  EXPECT_GE(totals().transaction_time.sum, 5ms);
}

TEST_P(Measured, ErrorsShowNoValueAndRepeatsAreFolded) {
  pool.execute("INSERT INTO item VALUES (4711, 'a')");
  for (int repeat = 0; repeat < 3; ++repeat) {
    EXPECT_THROW(pool.execute("INSERT INTO item VALUES (4711, 'secret')"), ConstraintError);
  }
  const Lease only = pool.acquire();
  EXPECT_THROW((void)pool.acquire(1ms), TimeoutError);

  const auto errors = monitor->snapshot()->recent_errors;
  ASSERT_EQ(errors.size(), 2);
  EXPECT_THAT(errors[0].message, AllOf(HasSubstr("monitor_test.cc"), HasSubstr("timed out")));
  const std::string sqlstate = GetParam() == "sqlite" ? "" : " (SQLSTATE 23505)";
  EXPECT_EQ(errors[1].message, "a constraint was violated" + sqlstate);
  EXPECT_EQ(errors[1].fingerprint, "INSERT INTO item VALUES (?, ?)");
  EXPECT_EQ(errors[1].count, 3);
}

TEST_P(Measured, CountsWhatALibraryReports) {
  Lease lease = pool.acquire();
  integration::statement_starts(lease, "SELECT 'a'");
  EXPECT_EQ(of("SELECT ?").running, 1);
  integration::statement_ran(lease, "SELECT 'a'");
  integration::rows_read(lease, "SELECT 'a'", 7);
  integration::statement_starts(lease, "SELECT ?, $1");  // The lexer refuses it.
  integration::statement_ran(lease, "SELECT ?, $1", LUMAPOOL_ERROR_SYNTAX, -1, "42601");
  EXPECT_EQ(std::pair(of("SELECT ?").calls, of("SELECT ?").rows), std::pair(1UL, 7UL));
  EXPECT_EQ(std::pair(totals().errors, totals().rows), std::pair(1UL, 7UL));
}

TEST(SlowStatements, AreLoggedWithoutTheirValues) {
  std::promise<std::string> logged;
  Config config = on("postgres");
  config.slow_statement_threshold = 1h;
  config.on_log = [&](LogLevel level, std::string_view line) {
    if (level == LogLevel::warning) logged.set_value(std::string(line));
  };
  Pool pool(config);
  pool.execute("SELECT 1");
  config.slow_statement_threshold = 20ms;
  pool.reconfigure(config);
  pool.execute("SELECT pg_sleep(0.03), 'secret' AS \"a\nb\"");

  EXPECT_THAT(logged.get_future().get(),
              AllOf(HasSubstr("slow statement"), HasSubstr("monitor_test.cc"),
                    HasSubstr("SELECT pg_sleep(?), ? AS \"a b\""), Not(HasSubstr("secret"))));
  EXPECT_THAT(Monitor(pool).snapshot()->slow_statements,
              ElementsAre(Field(&SlowStatement::took, testing::Ge(30ms))));
}

TEST(Monitor, ACommitThatFailsIsARollback) {
  Pool pool(on("postgres"));
  pool.execute("CREATE TABLE deferred (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
  const Monitor monitor(pool);
  EXPECT_THROW(pool.execute("BEGIN; INSERT INTO deferred VALUES (1), (1); COMMIT"), SqlError);
  pool.execute("DROP TABLE deferred");
  const SqlTotals totals = monitor.snapshot()->sql;
  EXPECT_EQ(std::pair(totals.commits, totals.rollbacks), std::pair(0UL, 1UL));
}

TEST(Monitor, TotalsAreExactAndNeverFallUnderChurn) {
  constexpr int threads = 4;
  constexpr int rounds = 600;
  Pool pool({.url = "sqlite::memory:", .maximum_pool_size = 2, .statistics = true});
  const Monitor monitor(pool);
  std::jthread reader([&](const std::stop_token& stop) {
    for (Snapshot before; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) {
      const Snapshot now = *monitor.snapshot(5);
      EXPECT_GE(now.sql.statement_time.count(), before.sql.statement_time.count());
      EXPECT_GE(now.wait_time.counts.front(), before.wait_time.counts.front());
      before = now;
    }
  });
  {
    std::vector<std::jthread> writers(threads);
    for (int thread = 0; thread < threads; ++thread) {
      writers[thread] = std::jthread([&, thread] {
        for (int round = 0; round < rounds; ++round) {
          pool.execute("SELECT 1 AS c" + std::to_string(thread * rounds + round));
          pool.execute("SELECT " + std::to_string(round));
          if (round % 200 == 0) pool.soft_evict();
        }
      });
    }
  }
  const Snapshot last = *monitor.snapshot();
  EXPECT_EQ(last.sql.statement_time.count(), 2 * threads * rounds);
  EXPECT_EQ(last.wait_time.count(), 2 * threads * rounds);
  EXPECT_EQ(last.hold_time.count(), 2 * threads * rounds);
  EXPECT_LE(last.statements.size(), 1000);
  EXPECT_GT(figures(monitor, "SELECT ?").calls, 0);
}

TEST(Monitor, KeepsLittleOfManyLongStatementsAndCountsWhatItDrops) {
  Pool pool({.url = "sqlite::memory:", .maximum_pool_size = 1});
  const Monitor monitor(pool);
  for (int value = 0; value < 2000; ++value) pool.execute("SELECT " + std::to_string(value));
  EXPECT_THAT(monitor.snapshot()->statements,
              ElementsAre(Field(&StatementStatistics::calls, 2000)));
  EXPECT_EQ(monitor.dropped_fingerprints(), 0);

  constexpr int unrelated = 1400;
  for (int name = 0; name < unrelated; ++name) {
    pool.execute("SELECT 1 AS c" + std::to_string(name) + std::string(10'000, 'x'));
  }
  const std::vector<StatementStatistics> kept = monitor.snapshot()->statements;
  std::size_t bytes = 0;
  for (const StatementStatistics& statement : kept) bytes += statement.fingerprint.size();
  EXPECT_LE(kept.size(), 1000);
  EXPECT_LE(bytes, 2'500'000);
  EXPECT_EQ(kept.size() + monitor.dropped_fingerprints(), unrelated + 1);
}

TEST(Monitor, NeedsNoMetricsLibrary) {
  Pool pool({.url = "sqlite::memory:"});
  EXPECT_TRUE(Monitor(pool).snapshot());
  EXPECT_THAT(test::read_file("/proc/self/maps"),
              AllOf(HasSubstr("liblumapool.so"), Not(HasSubstr("libprometheus"))));
}

TEST(Monitor, SeesReplicas) {
  const test::PostgresServer replica({"default_transaction_read_only=on"});
  Config config = on("postgres");
  config.failover_urls = {test::target("postgres").login(replica.port()).url};
  config.validation_timeout = 20s;
  Pool pool(config);
  const Monitor monitor(pool);
  pool.transaction({.replica = true}, [&] { pool.execute("SELECT 1"); });

  std::uint64_t calls = 0;
  for (const Monitor& each : monitor.replicas()) calls += figures(each, "SELECT ?").calls;
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(figures(monitor, "SELECT ?").calls, 0);
}

// In a process of its own, as it turns statistics on for every later pool.
TEST(MonitorDeathTest, AllSeesEveryPoolAndLaterOnesFromTheirStart) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto count_calls = [] {
    {
      const Pool gone({.url = "sqlite::memory:"});
    }
    Pool earlier({.url = "sqlite::memory:"});
    std::uint64_t calls = Monitor::all().size();
    Pool later({.url = "sqlite::memory:"});
    earlier.execute("SELECT 1");
    later.execute("SELECT 1");
    for (const Monitor& pool : Monitor::all()) calls += 10 * figures(pool, "SELECT ?").calls;
    return static_cast<int>(calls);
  };
  EXPECT_EXIT(_exit(count_calls()), testing::ExitedWithCode(21), "");
}

}  // namespace
}  // namespace lumapool
