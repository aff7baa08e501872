// odbc_hangs_test.cc: what would hang MariaDB's ODBC driver, at once or for the next borrower.
#include <functional>
#include <thread>

#include "qt/tests/routes.h"

namespace lumapool::qt {
namespace {

class QodbcOnMariadb : public Application, public testing::WithParamInterface<Route> {
 protected:
  void SetUp() override { install("QODBC", {.maximum_pool_size = 1}); }

  void borrow_then_borrow_elsewhere(const std::function<void(QSqlDatabase&)>& use) {
    QSqlDatabase db = opened();
    use(db);
    db.close();
    std::jthread([&] {
      QSqlDatabase next = opened();
      EXPECT_EQ(ask(next, "SELECT 7").toInt(), 7);
      next.close();
    }).join();
  }

  QString options;
  QString keywords;

 private:
  QSqlDatabase opened() {
    QSqlDatabase db = add({"QODBC", test::target("odbc_mariadb")});
    db.setDatabaseName(db.databaseName() + keywords);
    db.setConnectOptions(options);
    EXPECT_TRUE(db.open()) << text_of(db.lastError());
    return db;
  }
};

TEST_P(QodbcOnMariadb, AskingForVersion3OfOdbc) {
  options = "SQL_ATTR_ODBC_VERSION=SQL_OV_ODBC3";
  borrow_then_borrow_elsewhere(
      [](const QSqlDatabase& db) { EXPECT_EQ(ask(db, "SELECT 1").toInt(), 1); });
}

TEST_P(QodbcOnMariadb, AStatementOfFourLetters) {
  borrow_then_borrow_elsewhere([](const QSqlDatabase& db) {
    EXPECT_TRUE(QSqlQuery(db).exec("DO 0"));
    EXPECT_TRUE(QSqlQuery(db).prepare("DO 0"));
  });
}

TEST_P(QodbcOnMariadb, AScriptOfQueries) {
  keywords = ";OPTION=67108864";  // Allows scripts.
  borrow_then_borrow_elsewhere(
      [](const QSqlDatabase& db) { EXPECT_EQ(ask(db, "SELECT 1; SELECT 2").toInt(), 1); });
}

TEST_P(QodbcOnMariadb, AScriptOfQueriesUnderATimeLimit) {
  install("QODBC", {.maximum_pool_size = 1, .statement_timeout = std::chrono::seconds(20)});
  keywords = ";OPTION=67108864";
  borrow_then_borrow_elsewhere([](const QSqlDatabase& db) {
    EXPECT_EQ(ask(db, "SELECT 1; SELECT 2").toInt(), 1);
    EXPECT_EQ(ask(db, "SELECT 3").toInt(), 3);
  });
}

TEST_P(QodbcOnMariadb, AProcedureWhoseResultsAreLeftUnread) {
  test::shared_mariadb().admin(
      "CREATE OR REPLACE PROCEDURE three() BEGIN SELECT 1; SELECT 2 UNION SELECT 5; SELECT 3; END");
  for (const bool forward_only : {false, true}) {
    for (int skipped = 0; skipped < 4; ++skipped) {
      borrow_then_borrow_elsewhere([&](QSqlDatabase& db) {
        QSqlQuery query(db);
        query.setForwardOnly(forward_only);
        const auto read_some = [&](bool ran) {
          EXPECT_TRUE(ran && query.next()) << text_of(query.lastError());
          for (int result = 0; result < skipped; ++result) EXPECT_TRUE(query.nextResult());
        };
        read_some(query.exec("CALL three()"));
        read_some(query.exec("CALL three()"));
        read_some(query.prepare("CALL three()") && query.exec());
        read_some(query.exec());
        query.finish();
        read_some(query.exec());
        db.close();
      });
    }
  }
}

TEST_P(QodbcOnMariadb, AScriptInAJoinedTransactionIsRefused) {
  Pool pool(test::qodbc_targets().back().login().as<Config>());
  pool.transaction([&] {
    const Database db(pool, join_transaction);
    QSqlQuery query(db.get());
    EXPECT_FALSE(query.exec("SELECT 1; SELECT 2"));
    EXPECT_THAT(text_of(query.lastError()), testing::HasSubstr("one statement at a time"));
  });
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(QodbcOnMariadb);
INSTANTIATE_TEST_SUITE_P(, QodbcOnMariadb, routes({"QODBC"}), testing::PrintToStringParamName());

}  // namespace
}  // namespace lumapool::qt
