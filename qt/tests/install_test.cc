// install_test.cc: what install() adds to the stock drivers: pools, and clean connections from
// them.
#include <QFile>
#include <QSqlResult>
#include <latch>
#include <thread>

#include "qt/tests/routes.h"
#include "tests/support/proxy.h"

namespace lumapool::qt {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const Route sqlite{"QSQLITE", test::target("qtsql_sqlite")};
const Route postgres{"QPSQL", test::target("qtsql_postgres")};

class Installed : public Application, public testing::WithParamInterface<Route> {
 protected:
  void SetUp() override { install(GetParam().driver); }
};

TEST_P(Installed, CloseReturnsAndOpenBorrowsAgain) {
  EXPECT_TRUE(installed_pools().empty());
  for (int round = 0; round < 5; ++round) {
    QSqlDatabase db = open(GetParam());
    EXPECT_EQ(ask(db, "SELECT 7").toInt(), 7);
    db.close();
  }
  EXPECT_EQ(stats().opened, 1U);
  EXPECT_EQ(stats().active, 0);
}

TEST_P(Installed, EveryThreadCanHoldAConnection) {
  constexpr int count = 12;
  std::latch all_open(count);
  std::vector<std::jthread> threads(count);
  static_cast<void>(add(GetParam()));  // Starts the server.
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const QSqlDatabase db = open(GetParam());
      all_open.arrive_and_wait();
      EXPECT_EQ(ask(db, "SELECT 7").toInt(), 7);
    });
  }
  threads.clear();
  EXPECT_EQ(stats().active, count);
  remove_databases();  // On another thread than opened them.
  EXPECT_EQ(stats().active, 0);
}

TEST_P(Installed, TheNextBorrowerFindsNothingOfTheLast) {
  install(GetParam().driver, {.maximum_pool_size = 1});
  QSqlDatabase db = open(GetParam());
  ask(db, "CREATE TEMPORARY TABLE scratch (n INTEGER)");
  QSqlQuery unread(db);
  unread.setForwardOnly(true);
  unread.exec("SELECT 1 UNION SELECT 2");
  db.transaction();
  ASSERT_TRUE(db.open());
  EXPECT_FALSE(QSqlQuery(db).exec("SELECT n FROM scratch"));
}

TEST_P(Installed, AQueryPreparesAgainOnItsDatabasesNextBorrow) {
  QSqlDatabase db = open(GetParam());
  QSqlQuery query(db);
  query.prepare("SELECT 1 + :n");
  query.bindValue(":n", 41);
  db.close();
  const QSqlDatabase someone_else = open(GetParam());
  EXPECT_FALSE(query.exec());
  EXPECT_THAT(text_of(query.lastError()), HasSubstr("gone back to its pool"));
  ASSERT_TRUE(db.open());
  ASSERT_TRUE(query.exec() && query.next());
  EXPECT_EQ(query.value(0).toInt(), 42);
}

INSTANTIATE_TEST_SUITE_P(, Installed, routes({"QSQLITE", "QPSQL", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

// QPSQL's is a PGresult, which has no way back to its connection.
class WithAStatementsHandle : public Installed {
 protected:
  static void run_through(const QVariant& handle, const std::string& sql) {
    void* statement = *static_cast<void* const*>(handle.constData());
    if (GetParam().driver == u"QSQLITE") {
      void* connection = loaded<void*(void*)>(libsqlite, "sqlite3_db_handle")(statement);
      loaded<int(void*, const char*, void*, void*, void*)>(libsqlite, "sqlite3_exec")(
          connection, sql.c_str(), nullptr, nullptr, nullptr);
    } else if (GetParam().driver == u"QMYSQL") {
      loaded<int(void*, const char*, std::size_t)>(
          "libmariadb.so.3", "mariadb_stmt_execute_direct")(statement, sql.c_str(), sql.size());
    } else {
      loaded<short(void*, const char*, int)>("libodbc.so.2", "SQLExecDirect")(
          statement, sql.c_str(), static_cast<int>(sql.size()));
    }
  }
};

TEST_P(WithAStatementsHandle, TheNextBorrowerFindsNothingOfWhatItDid) {
  install(GetParam().driver, {.maximum_pool_size = 1});
  QSqlDatabase db = open(GetParam());
  ask(db, "DROP TABLE IF EXISTS handled");
  ask(db, "CREATE TABLE handled (n INTEGER)");
  ASSERT_TRUE(db.open());
  {
    QSqlQuery query(db);
    ASSERT_TRUE(query.prepare("DELETE FROM handled") && query.exec());
    run_through(query.result()->handle(), "CREATE TEMPORARY TABLE scratch (n INTEGER)");
  }
  ask(db, "SELECT n FROM scratch");
  ASSERT_TRUE(db.open());
  EXPECT_FALSE(QSqlQuery(db).exec("SELECT n FROM scratch"));
}

INSTANTIATE_TEST_SUITE_P(, WithAStatementsHandle, routes({"QSQLITE", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

class Install : public Application {
 protected:
  void SetUp() override {
    install("QSQLITE");
    install("QPSQL");
  }
};

TEST_F(Install, RefusesWhatItCannotHonour) {
  EXPECT_THAT([] { install("QNOSUCH"); },
              testing::ThrowsMessage<ConfigError>(HasSubstr("QSQLITE")));
  EXPECT_THROW(install("QPSQL", {.url = "qt+psql://localhost"}), ConfigError);
  EXPECT_THROW(install("QPSQL", {.maximum_pool_size = 0}), ConfigError);
}

TEST_F(Install, ExactSizesAreKeptEvenIfTheyAreTheDefaults) {
  install("QSQLITE", {.maximum_pool_size = 10}, exact_sizes);
  for (int held = 0; held < 10; ++held) open(sqlite);
  EXPECT_FALSE(installed_pools().at(0)->try_acquire());
  EXPECT_EQ(installed_pools().at(0)->config().minimum_idle, 1);
}

TEST_F(Install, ACapThatMayHaveBeenMeantGetsOneLineWhenItIsPassed) {
  const auto lines = std::make_shared<std::atomic<int>>();
  Config config;
  config.on_log = [lines](LogLevel, std::string_view line) {
    *lines += line.find("exact_sizes") != std::string_view::npos ? 1 : 0;
  };
  for (const auto& [held, expected] : {std::pair(2, 0), std::pair(13, 1)}) {
    install("QSQLITE", config);
    for (int count = 0; count < held; ++count) open(sqlite);
    uninstall("QSQLITE");  // Writes out the log.
    EXPECT_EQ(*lines, expected);
  }
}

TEST_F(Install, EachSetOfOptionsHasItsOwnPool) {
  for (const char* name : {"till", "office", "till"}) {
    QSqlDatabase db = add(postgres);
    db.setConnectOptions(QString("application_name=") + name);
    ASSERT_TRUE(db.open());
    EXPECT_EQ(ask(db, "SHOW application_name"), name);
    db.close();
  }
  EXPECT_EQ(installed_pools().size(), 2U);
}

TEST_F(Install, CloseDoesNotWaitForAFrozenServer) {
  test::Proxy proxy(test::shared_postgres().port());
  QSqlDatabase db = open(postgres, proxy.port());
  db.transaction();
  QSqlQuery query(db);
  query.prepare("SELECT relname FROM pg_class");
  query.exec();
  proxy.freeze();
  db.close();
  EXPECT_TRUE(query.next());
  EXPECT_TRUE(test::eventually([] { return stats().total == 0; }));
}

TEST_F(Install, IdleConnectionsDoNotKeepADatabaseFromBeingDropped) {
  const QSqlDatabase admin = open(postgres);
  ask(admin, "CREATE DATABASE scratch");
  QSqlDatabase db = add(postgres);
  db.setDatabaseName("scratch");
  ASSERT_TRUE(db.open());
  db.close();
  ask(admin, "\n drop\tdatabase scratch");
}

TEST_F(Install, SetUpAfterEveryOpenGetsOneLineOfAdvice) {
  const auto advice = std::make_shared<std::atomic<int>>();
  install("QPSQL", {.on_log = [advice](LogLevel, std::string_view line) {
            *advice += line.find("connection_init_sql") != std::string_view::npos ? 1 : 0;
          }});
  QSqlDatabase db = add(postgres);
  for (int round = 0; round < 20; ++round) {
    db.open();
    ask(db, "SET statement_timeout = 5000");
  }
  EXPECT_TRUE(test::eventually([&] { return *advice > 0; }));
  EXPECT_EQ(*advice, 1);
}

TEST_F(Install, TheLogGoesToACategoryAndItsWarningsAreNotQts) {
  static std::atomic<int> lines;
  lines = 0;
  const QtMessageHandler usual = qInstallMessageHandler(
      [](QtMsgType type, const QMessageLogContext& context, const QString& line) {
        if (type == QtInfoMsg && context.category == std::string_view("lumapool") &&
            line.contains("cannot connect")) {
          ++lines;
        }
      });
  const test::Socket nobody_listens = test::Socket::reserve_port();
  EXPECT_FALSE(add(postgres, nobody_listens.port()).open());
  EXPECT_TRUE(test::eventually([] { return lines > 0; }));
  qInstallMessageHandler(usual);
}

TEST_F(Install, EachOpenOfMemoryIsPrivate) {
  QSqlDatabase db = add(sqlite);
  db.setDatabaseName(":memory:");
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(db.open());
    ask(db, "CREATE TABLE item (n INTEGER)");
  }
}

TEST_F(Install, AClosedSqliteFileCanBeDeletedOrCopied) {
  QSqlDatabase db = open(sqlite);
  ask(db, "CREATE TABLE item (n INTEGER)");
  db.close();
  ASSERT_TRUE(QFile::remove(db.databaseName()));
  ASSERT_TRUE(db.open());
  ask(db, "CREATE TABLE item (n INTEGER)");
  ask(db, "PRAGMA journal_mode = WAL");
  ASSERT_TRUE(db.open());
  ask(db, "INSERT INTO item VALUES (7)");
  db.close();
  ASSERT_TRUE(QFile::copy(db.databaseName(), db.databaseName() + ".copy"));
  db.setDatabaseName(db.databaseName() + ".copy");
  ASSERT_TRUE(db.open());
  EXPECT_EQ(ask(db, "SELECT n FROM item").toInt(), 7);
}

TEST_F(Install, ThePoolsOfManyFilesDoNotPileUp) {
  QSqlDatabase db = add(sqlite);
  const QString stem = db.databaseName();
  for (int file = 0; file < 40; ++file) {
    db.setDatabaseName(stem + QString::number(file));
    ASSERT_TRUE(db.open());
  }
  EXPECT_LT(installed_pools().size(), 20U);
}

TEST_F(Install, OpenDoesNotWaitForAnOldPoolToClose) {
  std::atomic<bool> has_opened = false;
  std::atomic<bool> was_in_the_way = false;
  const auto wait_for_open = [&](Lease&) {
    // A closing pool waits for 2 s.
    if (!test::eventually([&] { return has_opened.load(); }, 1900ms)) was_in_the_way = true;
  };
  install("QSQLITE", {.validation_timeout = 20s, .before_close = wait_for_open});
  QSqlDatabase db = open(sqlite);
  const std::shared_ptr<Pool> oldest = installed_pools().at(0);
  const QString stem = db.databaseName();
  for (int file = 0; std::ranges::count(installed_pools(), oldest) > 0; ++file) {
    db.setDatabaseName(stem + QString::number(file));
    ASSERT_TRUE(db.open());
  }
  has_opened = true;
  uninstall("QSQLITE");
  EXPECT_EQ(oldest->stats().closed, 1U);
  EXPECT_FALSE(was_in_the_way);
}

}  // namespace
}  // namespace lumapool::qt
