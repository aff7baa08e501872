// process_test.cc: the start of a program, its forks, and its exit.
#include "tests/support/process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <QSqlRecord>
#include <semaphore>
#include <thread>

#include "qt/tests/routes.h"
#include "tests/support/no_new_threads.h"

namespace lumapool::qt {
namespace {

using namespace std::chrono_literals;

class Forked : public Application, public testing::WithParamInterface<Route> {};

TEST_P(Forked, TheChildCannotUseOrHarmAnOpenDatabase) {
  install(GetParam().driver);
  QSqlDatabase db = open(GetParam());
  ask(db, "CREATE TEMPORARY TABLE scratch (n INTEGER)");
  ASSERT_TRUE(db.transaction());
  ask(db, "INSERT INTO scratch VALUES (1), (2), (3)");
  QSqlQuery insert(db);
  ASSERT_TRUE(insert.prepare("INSERT INTO scratch VALUES (4)") && insert.exec());
  QSqlQuery rows(db);
  rows.setForwardOnly(true);
  // More than the client library reads at once.
  const QString wide = GetParam().is(test::Backend::sqlite) ? "''" : "repeat('x', 100000)";
  ASSERT_TRUE(rows.exec("SELECT n, " + wide + " FROM scratch ORDER BY n") && rows.next());

  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool has_all_rows = GetParam().driver == u"QMYSQL";
    const bool refused = rows.next() == has_all_rows && !insert.exec() &&
                         insert.lastError().text().contains("forked") &&
                         !QSqlQuery(db).exec("DELETE FROM scratch") && !db.rollback() &&
                         !db.commit() && db.tables().isEmpty();
    insert.clear();
    db.close();
    _exit(refused && db.open() && QSqlQuery(db).exec("SELECT 1") ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);

  int sum = 0;
  while (rows.next()) sum += rows.value(0).toInt();
  EXPECT_EQ(sum, 2 + 3 + 4);
  EXPECT_TRUE(insert.exec());
  EXPECT_EQ(ask(db, "SELECT count(*) FROM scratch").toInt(), 5);
  EXPECT_TRUE(db.commit());
}

INSTANTIATE_TEST_SUITE_P(, Forked, routes({"QSQLITE", "QPSQL", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

TEST(ForkedChild, RunsTasksThoughItsParentHasIdleThreads) {
  const auto runs_a_task = [] {
    Pool pool({.url = "qt+sqlite::memory:"});
    return run(pool, [](const QSqlDatabase& db) { return db.isOpen(); }).result();
  };
  ASSERT_TRUE(runs_a_task());
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(runs_a_task() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

using OutOfThreads = Application;

TEST_F(OutOfThreads, OpenFailsWithAnErrorAndWorksLater) {
  install("QSQLITE");
  QSqlDatabase db = QSqlDatabase::addDatabase("QSQLITE");
  db.setDatabaseName(":memory:");
  {
    const test::NoNewThreads refusal;
    EXPECT_FALSE(db.open());
    EXPECT_THAT(db.lastError().text().toStdString(), testing::HasSubstr("cannot start a pool"));
  }
  EXPECT_TRUE(db.open());
}

TEST_F(OutOfThreads, ATaskRunsOnceTheSystemGivesOneEvenAsTheApplicationEnds) {
  test::Command command{.arguments = {"env", "-u", "QT_FATAL_WARNINGS", "qt/tests/refused_thread"}};
  EXPECT_THAT(test::run(command), testing::HasSubstr("ran: 1, lent: 0"));
  command.arguments.emplace_back("end at once");
  EXPECT_THAT(test::run(command), testing::HasSubstr("finished: 1, lent: 0"));
}

// Forks while another thread has stopped in the middle of a call.
class AmidAnotherThread : public Application {
 public:
  // A fork that waits for that thread gets it going again after a while.
  static void stop_here() {
    if (!armed.exchange(false)) return;
    stopped.release();
    static_cast<void>(forked.try_acquire_for(300ms));
  }

 protected:
  static void expect_child_to(const std::function<bool()>& succeed,
                              const std::function<void()>& other) {
    armed = true;
    static_cast<void>(forked.try_acquire());  // Left by a fork that waited.
    const std::jthread thread(other);
    stopped.acquire();
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(succeed() ? 0 : 1);
    }
    forked.release();
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }

 private:
  static inline std::atomic<bool> armed;
  static inline std::binary_semaphore stopped{0};
  static inline std::binary_semaphore forked{0};
};

TEST_F(AmidAnotherThread, ThatCreatesADriver) {
  struct SlowDriver : QSqlDriver {
    SlowDriver() { stop_here(); }
    [[nodiscard]] bool hasFeature(DriverFeature /*feature*/) const override { return false; }
    [[nodiscard]] QSqlResult* createResult() const override { return nullptr; }
    void close() override {}
    bool open(const QString&, const QString&, const QString&, const QString&, int,
              const QString&) override {
      return false;
    }
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): Qt owns it.
  QSqlDatabase::registerSqlDriver("QSLOW", new QSqlDriverCreator<SlowDriver>);
  expect_child_to(
      [] { return Pool({.url = "qt+sqlite::memory:"}).query_value<int>("SELECT 7") == 7; },
      [] { EXPECT_THROW(Pool({.url = "qt+slow:shop"}), Error); });
  QSqlDatabase::registerSqlDriver("QSLOW", nullptr);
}

TEST_F(AmidAnotherThread, ThatMakesAnInstalledPool) {
  struct SlowToCopy {
    SlowToCopy() = default;
    SlowToCopy(const SlowToCopy& /*other*/) { stop_here(); }
    void operator()(LogLevel /*level*/, std::string_view /*line*/) const {}
  };
  install("QSQLITE", {.on_log = SlowToCopy()});
  QSqlDatabase db = add({"QSQLITE", test::target("qtsql_sqlite")});
  QSqlDatabase other = QSqlDatabase::cloneDatabase(db, "other");
  expect_child_to([&] { return db.open() && QSqlQuery(db).exec("SELECT 1"); },
                  [&] { EXPECT_TRUE(other.open()); });
}

void expect_silent_success(const test::Command& command) {
  const test::Process program(command);
  EXPECT_EQ(program.wait_for(30s), 0) << testing::PrintToString(command.arguments);
  EXPECT_EQ(program.output(), "") << testing::PrintToString(command.arguments);
}

TEST(Exit, IsSilentInEveryOrder) {
  for (const char* target : {"qtsql_sqlite", "qtsql_postgres"}) {
    const test::Login login = test::target(target).login();
    for (const char* order : {"no-application", "pool-first", "application-first", "amid-a-task",
                              "statics", "installed"}) {
      expect_silent_success(
          {{"qt/tests/exit_order", order, login.url, login.username, login.password}});
    }
  }
}

TEST(Start, TheFirstDatabaseLeavesQtsListOfDriversAlone) {
  for (const char* check : {"no-phantoms", "own-driver", "no-late-registration"}) {
    expect_silent_success({{"qt/tests/first_database", check}});
  }
}

}  // namespace
}  // namespace lumapool::qt
