// statistics_test.cc: Qt's statements and transactions in a pool's statistics.
#include <lumapool/monitor.h>

#include "qt/tests/routes.h"

namespace lumapool::qt {
namespace {

class Counted : public Application, public testing::WithParamInterface<Route> {};

TEST_P(Counted, StatementsRowsErrorsAndTransactions) {
  install(GetParam().driver);
  QSqlDatabase db = open(GetParam());
  ask(db, "CREATE TEMPORARY TABLE counted (n INTEGER PRIMARY KEY)");
  const Monitor monitor(*installed_pools().at(0));

  ASSERT_TRUE(db.transaction());
  ask(db, "INSERT INTO counted VALUES (1), (2)");
  ask(db, "INSERT INTO counted VALUES (?)", {3});
  ASSERT_TRUE(db.commit());
  ASSERT_TRUE(db.transaction());
  EXPECT_FALSE(QSqlQuery(db).exec("INSERT INTO counted VALUES (1)"));
  ASSERT_TRUE(db.rollback());
  for (QSqlQuery all("SELECT n FROM counted", db); all.next();) {
  }

  const Snapshot pool = monitor.snapshot().value();
  const auto calls_errors_rows = [&](std::string_view sql) {
    const auto found = std::ranges::find(pool.statements, sql, &StatementStatistics::fingerprint);
    const StatementStatistics of = found != pool.statements.end() ? *found : StatementStatistics{};
    return std::tuple(of.calls, of.errors, of.rows);
  };
  EXPECT_EQ(calls_errors_rows("INSERT INTO counted VALUES (?)"), std::tuple(3, 1, 3));
  EXPECT_EQ(calls_errors_rows("SELECT n FROM counted"), std::tuple(1, 0, 3));
  EXPECT_EQ(std::tuple(pool.sql.commits, pool.sql.rollbacks, pool.sql.running),
            std::tuple(1, 1, 0));
  EXPECT_GT(pool.sql.statement_time.sum.count(), 0);
}

INSTANTIATE_TEST_SUITE_P(, Counted, routes({"QSQLITE", "QPSQL"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lumapool::qt
