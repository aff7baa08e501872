// time_limit_sqlite_test.cc: time limits on QSQLITE, which has locks to wait for and no socket.
#include <future>
#include <thread>

#include "qt/tests/limited.h"

namespace lumapool::qt {
namespace {

using testing::HasSubstr;

class OnSqlite : public Limited {};

TEST_P(OnSqlite, AWaitForALockEnds) {
  const QSqlDatabase holder = open(GetParam());
  ask(holder, "CREATE TABLE locked (n INTEGER)");
  for (const char* sql : {"SELECT * FROM locked", "INSERT INTO locked VALUES (1)"}) {
    QSqlDatabase db = add(GetParam());
    db.setConnectOptions("QSQLITE_BUSY_TIMEOUT=3600000");
    ASSERT_TRUE(db.open());
    ask(holder, "BEGIN EXCLUSIVE");
    QSqlQuery query(db);
    time_out(query, sql);
    ask(holder, "ROLLBACK");
  }
}

// The schema is read first, and waits for one lock. The statement then waits for another.
TEST_P(OnSqlite, AStarHasOneTimeLimitForAllItsWaits) {
  const QSqlDatabase holder = open(GetParam());
  QSqlDatabase other = add(GetParam());
  other.setDatabaseName(other.databaseName() + ".other");
  ASSERT_TRUE(other.open());
  ask(other, "CREATE TABLE far (n INTEGER)");
  for (const bool on_worker : {false, true}) {
    const QSqlDatabase db = open(GetParam());
    ask(db, "ATTACH ? AS other", {other.databaseName()});
    ASSERT_TRUE(!on_worker || db.driver()->handle().isValid());
    ask(holder, "BEGIN EXCLUSIVE");
    ask(other, "BEGIN EXCLUSIVE");
    const ShortTimeout timeout(*installed_pools().at(0), 1s);
    auto error = std::async(std::launch::async,
                            [&] { return QSqlQuery("SELECT * FROM far", db).lastError(); });
    for (const QSqlDatabase& locker : {holder, other}) {
      error.wait_for(850ms);
      ask(locker, "ROLLBACK");
    }
    EXPECT_THAT(text_of(error.get()), HasSubstr("timed out")) << on_worker;
  }
}

// The pool asks for the busy timeout before each statement, and an interrupt can cut that short.
TEST_P(OnSqlite, ACancelThatComesWhileTheBusyTimeoutIsReadEndsTheWait) {
  const QSqlDatabase holder = open(GetParam());
  ask(holder, "CREATE TABLE locked (n INTEGER)");
  static std::atomic<bool> stalls;
  using Trace = void(void*, const char*);
  using Extension = int(void*);
  Extension* const stall_each_read = [](void* handle) {
    loaded<void*(void*, Trace*, void*)>(libsqlite, "sqlite3_trace")(
        handle,
        [](void*, const char* sql) {
          if (stalls && QByteArray(sql).contains("busy_timeout"))
            std::this_thread::sleep_for(300ms);
        },
        nullptr);
    return 0;
  };
  loaded<int(Extension*)>(libsqlite, "sqlite3_auto_extension")(stall_each_read);
  QSqlDatabase db = add(GetParam());
  db.setConnectOptions("QSQLITE_BUSY_TIMEOUT=20000");
  EXPECT_TRUE(db.open());
  loaded<int(Extension*)>(libsqlite, "sqlite3_cancel_auto_extension")(stall_each_read);
  ask(holder, "BEGIN EXCLUSIVE");
  QSqlQuery query(db);
  stalls = true;
  const auto start = std::chrono::steady_clock::now();
  time_out(query, "INSERT INTO locked VALUES (1)");
  EXPECT_LT(std::chrono::steady_clock::now() - start, 20s);
  stalls = false;
}

TEST_P(OnSqlite, TheBusyTimeoutStaysTheApplications) {
  const QSqlDatabase holder = open(GetParam());
  const QSqlDatabase db = open(GetParam());
  ask(db, "CREATE TABLE locked (n INTEGER)");
  EXPECT_EQ(ask(db, "PRAGMA busy_timeout").toInt(), 5000);
  ask(db, "pragma BUSY_TIMEOUT = 30");
  ask(holder, "BEGIN EXCLUSIVE");
  QSqlQuery query(db);
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(query.exec("INSERT INTO locked VALUES (1)"));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 30ms);
  EXPECT_THAT(text_of(query.lastError()), HasSubstr("database is locked"));
  EXPECT_EQ(ask(db, "PRAGMA busy_timeout").toInt(), 30);
}

// SQLite rolls the whole transaction back, and then looks like a connection that had none.
TEST_P(OnSqlite, AnInterruptedWriteDoesNotHideItsTransaction) {
  QSqlDatabase db = open(GetParam());
  ask(db, "CREATE TABLE late (n INTEGER)");
  ASSERT_TRUE(db.transaction());
  QSqlQuery query(db);
  time_out(query,
           "INSERT INTO late SELECT n FROM (" + slow_query().replace("max(n)", "max(n) n") + ")");
  EXPECT_FALSE(query.exec("INSERT INTO late VALUES (1)"));
  EXPECT_TRUE(db.rollback());
  EXPECT_EQ(ask(db, "SELECT count(*) FROM late").toInt(), 0);
}

// With the handle taken, statements run on a worker. This one has a probe of the schema beside it.
TEST_P(OnSqlite, AWorkerLeftBehindHasTheConnectionToItself) {
  const QSqlDatabase other = open(GetParam());
  ask(other, "CREATE TABLE wide (n INTEGER)");
  QSqlDatabase db = open(GetParam());
  ASSERT_TRUE(db.driver()->handle().isValid());
  QSqlQuery query(db);
  time_out(query, "SELECT * FROM (" + slow_query() + ")");
  db.close();
  ask(other, "INSERT INTO wide VALUES (1)");
}

TEST_P(OnSqlite, AnEmptyDatabaseDoesNotTakeThePlaceOfOneInMemory) {
  QSqlDatabase db = add(GetParam());
  db.setDatabaseName(":memory:");
  ASSERT_TRUE(db.open());
  QSqlQuery query(db);
  time_out(query);
  EXPECT_FALSE(db.rollback());
  EXPECT_FALSE(query.exec("SELECT 1"));
}

INSTANTIATE_TEST_SUITE_P(, OnSqlite, routes({"QSQLITE"}), testing::PrintToStringParamName());

}  // namespace
}  // namespace lumapool::qt
