// kept_statement_test.cc: what QSqlQuery::prepare saves by reusing a statement, and must not
// change.
#include <QDate>

#include "qt/tests/routes.h"
#include "tests/support/proxy.h"

namespace lumapool::qt {
namespace {

class KeptStatement : public Application {
 protected:
  void SetUp() override { install("QPSQL"); }

  const Route postgres{"QPSQL", test::target("qtsql_postgres")};
};

TEST_F(KeptStatement, CostsOneRoundTrip) {
  test::Proxy proxy(test::shared_postgres().port());
  QSqlDatabase db = add(postgres, proxy.port());
  const auto task = [&] {
    db.open();
    QSqlQuery query(db);  // Still there at close().
    query.prepare("SELECT 1 + ?");
    query.addBindValue(1);
    EXPECT_TRUE(query.exec());
    db.close();
  };
  task();
  const std::int64_t before = proxy.round_trips();
  for (int round = 0; round < 20; ++round) task();
  EXPECT_LT(proxy.round_trips() - before, 30);
}

TEST_F(KeptStatement, NeverGivesAWrongValueAfterAnotherProcessAltersItsTable) {
  const test::Server& server = test::shared_postgres();
  server.admin("CREATE TABLE altered (n integer, at date); GRANT ALL ON altered TO app");
  QSqlDatabase db = open(postgres);
  const char* insert = "INSERT INTO altered (n, at) VALUES (?, ?)";
  const char* select = "SELECT * FROM altered WHERE n > ?";
  ask(db, insert, {1, QDate(2024, 1, 1)});
  ask(db, select, {0});
  server.admin("ALTER TABLE altered ALTER n TYPE numeric, ALTER at TYPE timestamp");
  ask(db, insert, {2.5, "2024-01-01 13:45"});
  EXPECT_EQ(server.admin("SELECT n, at FROM altered WHERE n > 1"), "2.5|2024-01-01 13:45:00");
  EXPECT_EQ(ask(db, select, {1}), 2.5);

  server.admin("ALTER TABLE altered ADD extra text");
  ASSERT_TRUE(db.transaction());
  EXPECT_EQ(ask(db, select, {1}), 2.5);
  EXPECT_TRUE(db.commit());
}

TEST_F(KeptStatement, HasABoundedStoreAndSurvivesBeingDeallocated) {
  install("QPSQL", {.statement_cache_size = 4});
  const QSqlDatabase db = open(postgres);
  for (int n = 0; n < 20; ++n) ask(db, QString("SELECT %1 + ?").arg(n), {1});
  EXPECT_EQ(ask(db, "SELECT count(*) FROM pg_prepared_statements").toInt(), 4);
  ask(db, "DO $$BEGIN EXECUTE 'DEALLOCATE ' || 'ALL'; END$$");
  EXPECT_EQ(ask(db, "SELECT 3 + ?", {1}).toInt(), 4);
}

TEST_F(KeptStatement, DisplacesAnotherOnlyWhenItComesAgain) {
  install("QPSQL", {.statement_cache_size = 1});
  const QSqlDatabase db = open(postgres);
  const auto kept = [&] {
    return ask(db, "SELECT statement FROM pg_prepared_statements").toString();
  };
  ask(db, "SELECT 111 + ?", {1});
  ask(db, "SELECT 222 + ?", {1});
  EXPECT_TRUE(kept().contains("111"));
  ask(db, "SELECT 222 + ?", {1});
  EXPECT_TRUE(kept().contains("222"));
}

TEST_F(KeptStatement, OutlivesTheMemoryOfItsText) {
  const QSqlDatabase db = open(postgres);
  QString memory = "SELECT 1 + ?";
  ask(db, QString::fromRawData(memory.constData(), memory.size()), {1});
  memory.fill(u'!');
  EXPECT_EQ(ask(db, "SELECT 1 + ?", {2}).toInt(), 3);
  EXPECT_EQ(ask(db, "SELECT count(*) FROM pg_prepared_statements").toInt(), 1);
}

}  // namespace
}  // namespace lumapool::qt
