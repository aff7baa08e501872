// reconnect_test.cc: when an open database gets another connection for a dead one, and when not.
#include <thread>

#include "qt/tests/routes.h"

namespace lumapool::qt {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class InstalledOnAServer : public Application, public testing::WithParamInterface<Route> {
 protected:
  void SetUp() override { install(GetParam().driver); }

  static void kill_connections() {
    GetParam().target.shared_server().kill_connections();
    // With no socket to watch, a connection is checked only after it has rested.
    if (!GetParam().target.has_socket) std::this_thread::sleep_for(600ms);
  }
};

TEST_P(InstalledOnAServer, ADeadConnectionIsReplacedBeforeTheNextStatement) {
  const QSqlDatabase db = open(GetParam());
  QSqlQuery kept(db);
  kept.prepare("SELECT 1 + ?");
  kept.addBindValue(1);
  ASSERT_TRUE(kept.exec());
  kill_connections();
  ASSERT_TRUE(kept.exec() && kept.next()) << text_of(kept.lastError());
  EXPECT_EQ(kept.value(0).toInt(), 2);
}

TEST_P(InstalledOnAServer, ADeadConnectionIsReplacedThoughItsStatementWasKept) {
  const QSqlDatabase db = open(GetParam());
  ask(db, "SELECT 1 + ?", {1});
  kill_connections();
  EXPECT_EQ(ask(db, "SELECT 1 + ?", {2}).toInt(), 3);
}

TEST_P(InstalledOnAServer, OneThatTookATransactionWithItFailsUntilItIsOpenedAgain) {
  QSqlDatabase db = open(GetParam());
  ASSERT_TRUE(db.transaction());
  ask(db, "SELECT 1");
  kill_connections();
  {
    QSqlQuery query(db);
    EXPECT_FALSE(query.exec("SELECT 1"));
    EXPECT_THAT(text_of(query.lastError()), testing::Not(HasSubstr("lumapool")));
  }
  EXPECT_FALSE(db.isOpen() && QSqlQuery(db).exec("SELECT 1"));
  ASSERT_TRUE(db.open());
  EXPECT_EQ(ask(db, "SELECT 7").toInt(), 7);
}

TEST_P(InstalledOnAServer, OneThatTookChangedStateWithItIsNotReplaced) {
  const QSqlDatabase db = open(GetParam());
  ask(db, "CREATE TEMPORARY TABLE scratch (n INTEGER)");
  kill_connections();
  QSqlQuery query(db);
  EXPECT_FALSE(query.exec("SELECT 1"));
  EXPECT_THAT(text_of(query.lastError()), testing::Not(HasSubstr("lumapool")));
  EXPECT_FALSE(db.isOpen() && query.exec("SELECT 1"));
}

INSTANTIATE_TEST_SUITE_P(, InstalledOnAServer, routes({"QPSQL", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

class Outage : public Application {};

TEST_F(Outage, FailsQueriesOnlyWhileItLastsButAFailedBeginStaysFailed) {
  const Route postgres{"QPSQL", test::target("qtsql_postgres")};
  install("QPSQL");
  test::PostgresServer server;
  const QSqlDatabase reader = open(postgres, server.port());
  QSqlDatabase writer = open(postgres, server.port());
  server.stop();
  EXPECT_FALSE(QSqlQuery(reader).exec("SELECT 1"));
  EXPECT_TRUE(reader.tables().isEmpty());
  EXPECT_EQ(reader.lastError().type(), QSqlError::ConnectionError);
  EXPECT_FALSE(writer.transaction());
  server.start();
  EXPECT_EQ(ask(reader, "SELECT 7").toInt(), 7);
  EXPECT_FALSE(writer.isOpen());
}

}  // namespace
}  // namespace lumapool::qt
