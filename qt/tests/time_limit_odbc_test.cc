// time_limit_odbc_test.cc: time limits on QODBC, whose calls run on a worker.
#include "qt/tests/limited.h"
#include "tests/support/proxy.h"

namespace lumapool::qt {
namespace {

using test::Backend;
using testing::HasSubstr;

class OnOdbc : public Limited {
 protected:
  QSqlDatabase open_with(const char* target, const QString& keywords, int port = 0) {
    QSqlDatabase db = add({"QODBC", test::target(target)}, port);
    if (test::target(target).backend == Backend::sqlite) {
      db.setDatabaseName("Driver=SQLite3;Database=" + db.databaseName());
    }
    db.setDatabaseName(db.databaseName() + keywords);
    EXPECT_TRUE(db.open()) << text_of(db.lastError());
    return db;
  }
};

TEST_P(OnOdbc, RowsInMemoryAreReadFromAFrozenServer) {
  for (const char* target : {"odbc_postgres", "odbc_mariadb"}) {
    for (const bool forward_only : {false, true}) {
      test::Proxy proxy(test::target(target).shared_server().port());
      QSqlQuery query(open_with(target, "", proxy.port()));
      query.setForwardOnly(forward_only);
      ASSERT_TRUE(
          query.exec("WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up"
                     " WHERE n < 900) SELECT n, repeat('x', 1000) FROM up"));
      proxy.freeze();
      int rows = 0;
      while (query.next()) EXPECT_EQ(query.value(0).toInt(), ++rows);
      EXPECT_EQ(rows, 900) << target << text_of(query.lastError());
      proxy.thaw();
    }
  }
}

TEST_P(OnOdbc, ARowThatACursorWaitsForEndsTheQuery) {
  for (const bool forward_only : {false, true}) {
    QSqlQuery query(open_with("odbc_postgres", ";UseDeclareFetch=1;Fetch=1"));
    query.setForwardOnly(forward_only);
    ASSERT_TRUE(query.exec("SELECT pg_sleep(n / 3 * 20) FROM generate_series(1, 3) AS n"));
    const ShortTimeout timeout(*installed_pools().at(0));
    while (query.next()) continue;
    EXPECT_THAT(text_of(query.lastError()), HasSubstr("timed out"));
  }
}

TEST_P(OnOdbc, ARowThatSqliteStepsToEndsTheQuery) {
  for (const bool stays_forward_only : {true, false}) {
    QSqlQuery query(open_with("odbc_sqlite", ";StepAPI=1"));
    query.setForwardOnly(true);
    ASSERT_TRUE(
        query.exec("SELECT n FROM (WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up"
                   ") SELECT n FROM up) WHERE n < 3") &&
        query.next());
    query.setForwardOnly(stays_forward_only);  // Too late to change the cursor.
    const ShortTimeout timeout(*installed_pools().at(0));
    while (query.next()) continue;
    EXPECT_THAT(text_of(query.lastError()), HasSubstr("timed out"));
  }
}

TEST_P(OnOdbc, AStatementThatTimesOutIsCancelledOnTheServer) {
  for (const auto& [target, slow, running] :
       {std::tuple("odbc_postgres", "SELECT pg_sleep(99)",
                   "pg_stat_activity WHERE state = 'active' AND query"),
        std::tuple("odbc_mariadb", "SELECT sleep(99)",
                   "information_schema.processlist WHERE info")}) {
    QSqlQuery query(open_with(target, ""));
    ASSERT_TRUE(query.exec("SELECT 1"));
    const ShortTimeout timeout(*installed_pools().at(0), 1s);
    EXPECT_FALSE(query.exec(slow));
    const test::Server& server = test::target(target).shared_server();
    const std::string count = "SELECT count(*) FROM " + std::string(running) + " = '" + slow + "'";
    EXPECT_TRUE(test::eventually([&] { return server.admin(count) == "0"; })) << target;
  }
}

TEST_P(OnOdbc, AWorkerLeftBehindDoesNotSendTheCallersMemory) {
  std::string memory = "meant";
  std::u16string wide_memory = u"meant";
  const auto bytes = QByteArray::fromRawData(memory.data(), std::ssize(memory));
  const auto text =
      QString::fromRawData(reinterpret_cast<QChar*>(wide_memory.data()), bytes.size());
  for (const QVariant& bound :
       {QVariant(bytes), QVariant(QVariantList{bytes, bytes}), QVariant(QStringList{text, text}),
        QVariant::fromValue(QByteArrayList{bytes, bytes}),
        QVariant::fromValue(std::vector{text, text})}) {
    const bool is_batch = bound.typeId() != QMetaType::QByteArray;
    const test::Server& server = test::shared_postgres();
    server.admin(
        "DROP TABLE IF EXISTS sent; CREATE TABLE sent (v bytea); GRANT ALL ON sent TO app");
    test::Proxy proxy(server.port());
    QSqlQuery insert(open_with("odbc_postgres", "", proxy.port()));
    ASSERT_TRUE(insert.prepare("INSERT INTO sent VALUES (?::bytea)"));
    insert.addBindValue(bound);
    memory.front() = 'm';
    wide_memory.front() = u'm';
    const ShortTimeout timeout(*installed_pools().at(0), 300ms);
    proxy.delay_connects(1h);  // Keeps the cancel from the server.
    proxy.freeze_existing();
    EXPECT_FALSE(is_batch ? insert.execBatch() : insert.exec());
    memory.front() = '!';
    wide_memory.front() = u'!';
    proxy.thaw();
    EXPECT_TRUE(test::eventually(
        [&] { return server.admin("SELECT count(*) FROM sent") == (is_batch ? "2" : "1"); }));
    EXPECT_EQ(server.admin("SELECT DISTINCT encode(v, 'escape') FROM sent"), "meant")
        << bound.typeName();
  }
}

TEST_P(OnOdbc, RawDataIsReadAfreshAtEachRun) {
  QSqlQuery echo(open_with("odbc_postgres", ""));
  ASSERT_TRUE(echo.prepare("SELECT ?::bytea"));
  std::string buffer = "...";
  echo.addBindValue(QByteArray::fromRawData(buffer.data(), std::ssize(buffer)));
  for (const char letter : {'a', 'b'}) {
    std::ranges::fill(buffer, letter);
    ASSERT_TRUE(echo.exec() && echo.next()) << text_of(echo.lastError());
    EXPECT_EQ(echo.value(0).toByteArray().toStdString(), buffer);
  }
}

TEST_P(OnOdbc, RawDataIsNotReadAfterItsRun) {
  QSqlQuery echo(open_with("odbc_postgres", ""));
  ASSERT_TRUE(echo.prepare("SELECT ?::bytea"));
  {
    const std::string freed(1000, 'a');  // AddressSanitizer would see a later read.
    echo.addBindValue(QByteArray::fromRawData(freed.data(), std::ssize(freed)));
    ASSERT_TRUE(echo.exec());
  }
  EXPECT_FALSE(echo.nextResult());
  EXPECT_TRUE(echo.prepare("SELECT 1"));
}

INSTANTIATE_TEST_SUITE_P(, OnOdbc, routes({"QODBC"}), testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(OnOdbc);

}  // namespace
}  // namespace lumapool::qt
