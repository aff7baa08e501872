// time_limit_test.cc: no call on a QSqlQuery or its database outlasts the pool's time limits.
#include <lumapool/monitor.h>

#include <QSqlRecord>
#include <QSqlResult>
#include <thread>

#include "qt/tests/limited.h"
#include "tests/support/proxy.h"

namespace lumapool::qt {
namespace {

using test::Backend;
using testing::HasSubstr;

TEST_P(Limited, ASlowStatementFailsAndTheNextGetsAnotherConnection) {
  const QSqlDatabase db = open(GetParam());
  QSqlQuery kept(db);
  ASSERT_TRUE(kept.prepare("SELECT 1 + ?"));
  kept.addBindValue(1);
  QSqlQuery query(db);
  time_out(query);
  EXPECT_EQ(query.lastQuery(), slow_query());
  ASSERT_TRUE(kept.exec() && kept.next()) << text_of(kept.lastError());
  EXPECT_EQ(kept.value(0).toInt(), 2);
}

TEST_P(Limited, ATransactionThatTimedOutStaysFailedUntilItIsRolledBack) {
  QSqlDatabase db = open(GetParam());
  ask(db, "DROP TABLE IF EXISTS late");
  ask(db, "CREATE TABLE late (n INTEGER)");
  ASSERT_TRUE(db.transaction());
  ask(db, "INSERT INTO late VALUES (1)");
  QSqlQuery insert(db);
  ASSERT_TRUE(insert.prepare("INSERT INTO late VALUES (2)"));
  QSqlQuery query(db);
  time_out(query);
  EXPECT_FALSE(insert.exec());
  EXPECT_FALSE(db.commit());
  EXPECT_THAT(text_of(db.lastError()), HasSubstr("timed out"));
  EXPECT_TRUE(db.rollback());
  EXPECT_EQ(ask(db, "SELECT count(*) FROM late").toInt(), 0);
}

TEST_P(Limited, ChangedStateIsNotLostUnseen) {
  QSqlDatabase db = open(GetParam());
  ask(db, "CREATE TEMPORARY TABLE scratch (n INTEGER)");
  QSqlQuery query(db);
  time_out(query);
  EXPECT_FALSE(db.rollback());
  EXPECT_FALSE(db.isOpen() && query.exec("SELECT 1"));
  ASSERT_TRUE(db.open());
  EXPECT_EQ(ask(db, "SELECT 7").toInt(), 7);
}

TEST_P(Limited, AJoinedQueryKeepsTheTimeoutOfItsTransaction) {
  Pool pool(GetParam().config());
  QSqlError error;
  const auto work = [&] {
    const Database db(pool, join_transaction);
    QSqlQuery query(db.get());
    EXPECT_FALSE(query.exec(slow_query()));
    EXPECT_FALSE(query.exec("SELECT 1"));
    error = query.lastError();
  };
  EXPECT_THROW(pool.transaction({.timeout = 1s}, work), Error);
  EXPECT_THAT(text_of(error), HasSubstr("timed out"));
  end_what_was_left_behind();
}

TEST_P(Limited, ATimeoutCountsAsAnError) {
  QSqlDatabase db = open(GetParam());
  const Monitor monitor(*installed_pools().at(0));
  QSqlQuery query(db);
  time_out(query);
  db.close();
  end_what_was_left_behind();
  EXPECT_TRUE(test::eventually([&] { return monitor.snapshot().value().sql.errors == 1; }));
  EXPECT_EQ(monitor.snapshot().value().sql.running, 0);
}

INSTANTIATE_TEST_SUITE_P(, Limited, routes({"QSQLITE", "QPSQL", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

class OnAFrozenServer : public testing::TestWithParam<Route> {
 protected:
  // Makes the call amid a transaction, which has read a row and has a statement prepared.
  QSqlError error_of(const std::function<QSqlError(QSqlDatabase&, QSqlQuery&)>& call) {
    const Database scope(pool);
    QSqlDatabase db = scope.get();
    EXPECT_TRUE(db.transaction());
    QSqlQuery query(db);
    EXPECT_TRUE(query.prepare("SELECT table_name FROM information_schema.tables") && query.exec());
    proxy.freeze_existing();
    const ShortTimeout timeout(pool);
    return call(db, query);
  }

  // Lets the calls that were left behind come to a quiet end. Closing waits for their cancels: one
  // that ends after its query makes QODBC warn that it cannot describe the columns.
  void TearDown() override {
    pool.close();
    proxy.thaw();
    EXPECT_TRUE(test::eventually([&] { return proxy.open_connections() == 0; }));
  }

  test::Proxy proxy{GetParam().target.shared_server().port()};
  Pool pool{GetParam().config(proxy.port())};
};

TEST_P(OnAFrozenServer, EveryCallEnds) {
  const auto expect_timeout = [&](const char* name, const auto& call) {
    EXPECT_THAT(text_of(error_of(call)), HasSubstr("timed out")) << name;
  };
  expect_timeout("exec", [](QSqlDatabase&, QSqlQuery& query) {
    EXPECT_FALSE(query.exec());
    return query.lastError();
  });
  expect_timeout("prepare", [](QSqlDatabase& db, QSqlQuery&) {
    QSqlQuery other(db);
    EXPECT_FALSE(other.prepare("SELECT 2") && other.exec());
    return other.lastError();
  });
  expect_timeout("commit", [](QSqlDatabase& db, QSqlQuery&) {
    EXPECT_FALSE(db.commit());
    return db.lastError();
  });
  expect_timeout("record", [](QSqlDatabase& db, QSqlQuery&) {
    EXPECT_TRUE(db.record("missing").isEmpty());
    return db.lastError();
  });
  if (GetParam().driver == u"QPSQL") return;  // It warns of a DEALLOCATE that fails.
  expect_timeout("clear", [](QSqlDatabase&, QSqlQuery& query) {
    query.clear();
    EXPECT_FALSE(query.exec("SELECT 2"));
    return query.lastError();
  });
}

INSTANTIATE_TEST_SUITE_P(, OnAFrozenServer, routes({"QPSQL", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

class WhileReading : public Limited {};

TEST_P(WhileReading, ARowThatDoesNotComeEndsTheQuery) {
  const QSqlDatabase db = open(GetParam());
  QSqlQuery query(db);
  query.setForwardOnly(true);
  // PostgreSQL sends a row only when the next overfills its buffer.
  ASSERT_TRUE(query.exec(
      GetParam().is(Backend::postgres)
          ? "SELECT repeat('x', 20000), pg_sleep(n / 3 * 20) FROM generate_series(1, 3) AS n"
          : "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up)"
            " SELECT n FROM up WHERE n < 3"));
  ASSERT_TRUE(query.next());
  const ShortTimeout timeout(*installed_pools().at(0));
  while (query.next()) continue;
  EXPECT_THAT(text_of(query.lastError()), HasSubstr("timed out"));
}

INSTANTIATE_TEST_SUITE_P(, WhileReading, routes({"QSQLITE", "QPSQL"}),
                         testing::PrintToStringParamName());

class WithoutASocket : public OnAFrozenServer {};

TEST_P(WithoutASocket, ASilentConnectionIsReplacedAfterARest) {
  const Database db(pool);
  QSqlQuery earlier("SELECT 1 UNION SELECT 2", db.get());
  ASSERT_TRUE(earlier.next());
  proxy.freeze_existing();
  std::this_thread::sleep_for(600ms);
  EXPECT_EQ(ask(db.get(), "SELECT 7").toInt(), 7);
  EXPECT_FALSE(earlier.next());
  EXPECT_TRUE(earlier.lastError().isValid());
}

TEST_P(WithoutASocket, TriesOnALostConnectionLeaveNothingBehind) {
  const Database db(pool);
  ASSERT_TRUE(db.get().transaction());
  ask(db.get(), "SELECT 1");
  proxy.cut();
  for (int round = 0; round < 5; ++round) {
    QSqlQuery query(db.get());
    EXPECT_FALSE(query.exec("SELECT 1"));
    EXPECT_THAT(text_of(query.lastError()), HasSubstr("QODBC"));
    EXPECT_EQ(query.result()->handle().isValid(), round < 2) << round;
  }
}

INSTANTIATE_TEST_SUITE_P(, WithoutASocket, routes({"QODBC"}), testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(WithoutASocket);  // A Qt may lack QODBC.

// The second URL takes writes too, as a standby does once it has been promoted.
TEST(FrozenPrimary, AQueryThatIsStuckOnItIsFreedWithNoTimeoutSet) {
  const Route route{"QPSQL", test::target("qtsql_postgres")};
  test::Proxy proxy(test::shared_postgres().port());
  Config config = route.config(proxy.port());
  config.failover_urls = {route.config().url};
  Pool pool(config);
  const Database db(pool);
  proxy.freeze();
  EXPECT_FALSE(QSqlQuery(db.get()).exec("SELECT 1"));
  EXPECT_EQ(ask(db.get(), "SELECT 7").toInt(), 7);
}

}  // namespace
}  // namespace lumapool::qt
