// database_test.cc: Database and run(), on the application's own pool.
#include <QDateTime>
#include <QEventLoop>
#include <QProcess>
#include <QThreadPool>
#include <QTimeZone>
#include <QTimer>
#include <filesystem>
#include <fstream>
#include <future>
#include <latch>
#include <thread>

#include "qt/tests/routes.h"

namespace lumapool::qt {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Scoped : public testing::TestWithParam<Route> {
 protected:
  void SetUp() override {
    pool.execute("DROP TABLE IF EXISTS tally");
    pool.execute("CREATE TABLE tally (n INTEGER)");
  }
  int count() { return pool.query_value<int>("SELECT count(*) FROM tally"); }

  static Config config(int size) {
    auto made = GetParam().config();
    if (GetParam().is(test::Backend::sqlite)) made.connection_init_sql = "PRAGMA synchronous = OFF";
    made.maximum_pool_size = size;
    return made;
  }

  Pool pool{config(2)};
};

TEST_P(Scoped, ThreadsOfEveryKindShareAFewConnections) {
  const auto insert = [&] {
    for (int n = 0; n < 25; ++n) {
      const Database db(pool);
      EXPECT_EQ(db.get().driverName(), GetParam().driver);
      ask(db.get(), "INSERT INTO tally VALUES (?)", {n});
    }
  };
  {
    QThreadPool qt_threads;
    std::vector<std::jthread> threads;
    for (int pair = 0; pair < 4; ++pair) {
      qt_threads.start(insert);
      threads.emplace_back(insert);
    }
  }
  EXPECT_EQ(count(), 200);
  EXPECT_LE(pool.stats().opened, 2U);
}

TEST_P(Scoped, WhatOutlivesTheScopeFailsClearly) {
  QSqlQuery query;
  QSqlDatabase copy;
  for (const bool keeps_database : {false, true}) {
    {
      const Database db(pool);
      if (keeps_database) copy = db.get();
      query = QSqlQuery(db.get());
      query.prepare("SELECT 1 UNION SELECT 2");
      ASSERT_TRUE(query.exec() && query.next());
    }
    EXPECT_EQ(pool.stats().active, 0);
    EXPECT_FALSE(query.next());
    EXPECT_FALSE(query.exec());
    query.clear();
    EXPECT_FALSE(query.prepare("SELECT 1"));
    EXPECT_FALSE(query.exec("INSERT INTO tally VALUES (1)"));
    EXPECT_THAT(text_of(query.lastError()), HasSubstr("gone back to its pool"));
  }
  EXPECT_FALSE(copy.open());
  EXPECT_FALSE(QSqlQuery(copy).exec("INSERT INTO tally VALUES (1)"));
  EXPECT_EQ(count(), 0);
}

TEST_P(Scoped, ATransactionLeftOpenIsRolledBack) {
  Pool single(config(1));
  for (const bool by_sql : {false, true}) {
    {
      const Database db(single);
      ASSERT_TRUE(by_sql ? QSqlQuery(db.get()).exec("BEGIN") : db.get().transaction());
      ask(db.get(), "INSERT INTO tally VALUES (1)");
    }
    ask(Database(single).get(), "INSERT INTO tally VALUES (2)");
  }
  EXPECT_EQ(pool.query_all<int>("SELECT n FROM tally"), (std::vector{2, 2}));
}

TEST_P(Scoped, TheNextBorrowerAutocommitsThoughATransactionWasEndedBySql) {
  Pool single(config(1));
  {
    const Database db(single);
    ASSERT_TRUE(db.get().transaction());
    ask(db.get(), "INSERT INTO tally VALUES (1)");
    ASSERT_TRUE(QSqlQuery(db.get()).exec("COMMIT"));
  }
  ask(Database(single).get(), "INSERT INTO tally VALUES (2)");
  EXPECT_EQ(count(), 2);
}

TEST_P(Scoped, ItJoinsTheThreadsTransactionOnRequest) {
  std::optional<Database> escaped;
  const auto work = [&] {
    pool.execute("INSERT INTO tally VALUES (1)");
    const QSqlDatabase db = escaped.emplace(pool, join_transaction).get();
    ask(db, "INSERT INTO tally VALUES (?)", {2});
    EXPECT_EQ(ask(db, "SELECT count(*) FROM tally").toInt(), count());
    EXPECT_FALSE(QSqlDatabase(db).commit());
    EXPECT_EQ(pool.stats().active, 1);
  };
  EXPECT_THROW(pool.transaction([&] {
    work();
    throw std::range_error("undone");
  }),
               std::range_error);
  EXPECT_FALSE(QSqlQuery(escaped->get()).exec("INSERT INTO tally VALUES (3)"));
  EXPECT_EQ(count(), 0);
  pool.transaction(work);
  EXPECT_EQ(count(), 2);
}

TEST_P(Scoped, AJoinedOneDoesNotDependOnTheCallbacksLease) {
  pool.transaction([&](Lease& tx) {
    const Database db(pool, join_transaction);
    QSqlQuery query(db.get());
    ASSERT_TRUE(query.exec("SELECT 1") && query.next());
    const Lease moved = std::move(tx);
    ask(db.get(), "INSERT INTO tally VALUES (1)");
  });
  EXPECT_EQ(count(), 1);
}

TEST_P(Scoped, ItCannotTakeOverTheLeaseOfATransaction) {
  const auto work = [](Lease& tx) {
    tx.execute("INSERT INTO tally VALUES (1)");
    const Database db(std::move(tx));
  };
  EXPECT_THAT([&] { pool.transaction(work); },
              testing::ThrowsMessage<UsageError>(HasSubstr("join_transaction")));
  EXPECT_EQ(count(), 0);
}

TEST_P(Scoped, ItCanSetUpANewConnection) {
  Config with_set_up = config(1);
  with_set_up.after_connect = [](Lease& lease) {
    ask(Database(std::move(lease)).get(), "CREATE TEMPORARY TABLE scratch (n INTEGER)");
  };
  EXPECT_EQ(Pool(with_set_up).query_value<int>("SELECT count(*) FROM scratch"), 0);
}

TEST_P(Scoped, ItOutlivesItsPool) {
  auto doomed = std::make_unique<Pool>(config(1));
  const Database db(*doomed);
  doomed.reset();
  EXPECT_EQ(ask(db.get(), "SELECT 7").toInt(), 7);
  EXPECT_FALSE(db.get().open());
}

INSTANTIATE_TEST_SUITE_P(, Scoped, routes({"QSQLITE", "QPSQL", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

class ScopedOnAServer : public Scoped {};

// The test's environment has a time zone whose clocks skip from 02:00 to 03:00 on that day.
TEST_P(ScopedOnAServer, ATimestampIsTheSameInstantForQtAndTheVerbs) {
  ASSERT_NE(QDateTime::currentDateTime().offsetFromUtc(), 0);
  const bool is_mariadb = GetParam().is(test::Backend::mariadb);
  pool.execute(is_mariadb ? "ALTER TABLE tally ADD at DATETIME"
                          : "ALTER TABLE tally ADD at timestamp");
  const Database db(pool);
  for (const int hour : {2, 12}) {
    const QDateTime instant = QDateTime({2024, 3, 31}, {hour, 30}, QTimeZone::utc()).toLocalTime();
    ask(db.get(), "INSERT INTO tally VALUES (?, ?)", {hour, instant});
    EXPECT_EQ(pool.query_value<Timestamp>("SELECT at FROM tally WHERE n = ?", hour),
              std::chrono::sys_days(2024y / 3 / 31) + std::chrono::hours(hour) + 30min);
    EXPECT_EQ(ask(db.get(), "SELECT at FROM tally WHERE n = ?", {hour}).toDateTime(), instant);
    QSqlQuery batch(db.get());
    ASSERT_TRUE(batch.prepare("INSERT INTO tally VALUES (-1, ?)"));
    for (const QVariant& column :
         {QVariant(QVariantList{instant}), QVariant::fromValue(QList{instant})}) {
      batch.addBindValue(column);
      ASSERT_TRUE(batch.execBatch());
    }
    EXPECT_EQ(ask(db.get(), "SELECT count(*) FROM tally WHERE at = ?", {instant}).toInt(), 3);
  }
}

TEST_P(ScopedOnAServer, AScriptThatFailsHalfwayIsRolledBack) {
  Pool single(config(1));
  {
    const Database db(single);
    QSqlQuery(db.get()).exec("BEGIN; INSERT INTO tally VALUES (1); SELECT * FROM missing; COMMIT");
  }
  single.execute("INSERT INTO tally VALUES (2)");
  EXPECT_EQ(pool.query_all<int>("SELECT n FROM tally"), std::vector{2});
}

TEST_P(ScopedOnAServer, AJoinedQueryLeavesTheRowsOfAVerbAlone) {
  pool.execute("INSERT INTO tally VALUES (1), (2), (3), (4)");
  const auto use_amid_rows = [&](bool forward_only, void (*use)(QSqlQuery&)) {
    pool.transaction([&] {
      const Database db(pool, join_transaction);
      QSqlQuery query(db.get());
      query.setForwardOnly(forward_only);
      // A current QPSQL buffers the rows of a prepared query, forward-only or not.
      const QString sql = "SELECT n FROM tally ORDER BY n";
      ASSERT_TRUE(forward_only ? query.exec(sql) : query.prepare(sql) && query.exec());
      ASSERT_TRUE(query.next());
      int sum = 0;
      for (const Row& row : pool.query("SELECT n FROM tally")) {
        if (sum == 0) use(query);
        sum += row.get<int>(0);
      }
      EXPECT_EQ(sum, 10);
    });
  };
  use_amid_rows(false, [](QSqlQuery& query) { query.clear(); });
  use_amid_rows(false, [](QSqlQuery& query) { query.finish(); });
  use_amid_rows(false, [](QSqlQuery& query) { EXPECT_EQ(query.value("n").toInt(), 1); });
  if (GetParam().driver != u"QPSQL") return;
  // Its forward-only rows end at any other statement, so what was done with half of them is undone.
  EXPECT_THROW(use_amid_rows(true, [](QSqlQuery& query) { EXPECT_FALSE(query.next()); }),
               RolledBackError);
}

INSTANTIATE_TEST_SUITE_P(, ScopedOnAServer, routes({"QPSQL", "QMYSQL"}),
                         testing::PrintToStringParamName());

bool has_thread_named(const std::string& name) {
  return std::ranges::any_of(std::filesystem::directory_iterator("/proc/self/task"),
                             [&](const std::filesystem::path& task) {
                               std::string own;
                               std::getline(std::ifstream(task / "comm"), own);
                               return own == name;
                             });
}

class Runs : public testing::Test {
 protected:
  Pool pool{{.url = "qt+sqlite::memory:", .maximum_pool_size = 1}};
};

TEST_F(Runs, CarryResultsAndExceptions) {
  auto result = run(pool, [owned = std::make_unique<int>(6)](const QSqlDatabase& db) {
    return ask(db, "SELECT 1 + ?", {*owned}).toInt();
  });
  EXPECT_EQ(result.then([](int n) { return n + 1; }).result(), 8);
  EXPECT_EQ(pool.stats().active, 0);
  EXPECT_THROW(
      run(pool, [](const QSqlDatabase&) { throw std::range_error("no"); }).waitForFinished(),
      std::range_error);
  pool.close();
  EXPECT_THROW(run(pool, [](const QSqlDatabase&) { return 1; }).result(), PoolClosedError);
}

TEST_F(Runs, AContinuationGetsTheResultOfAFutureThatNobodyKept) {
  Lease held = pool.acquire();
  auto captured = std::make_shared<std::string>(100, 'x');
  const std::weak_ptr<std::string> watched = captured;
  auto outcome =
      run(pool, [text = std::move(captured)](const QSqlDatabase&) {
        return *text;
      }).then([&](const std::string& text) { return std::pair(text, watched.expired()); });
  held.release();
  EXPECT_EQ(outcome.result(), std::pair(std::string(100, 'x'), true));
}

TEST_F(Runs, WaitWithoutAThreadAndCanBeCancelled) {
  Lease held = pool.acquire();
  std::atomic<int> ran = 0;
  QList<QFuture<void>> futures;
  for (int n = 0; n < 100; ++n) futures << run(pool, [&](const QSqlDatabase&) { ++ran; });
  EXPECT_EQ(pool.stats().waiting, 100);
  EXPECT_EQ(QThreadPool::globalInstance()->activeThreadCount(), 0);
  for (QFuture<void>& future : futures.first(40)) future.cancel();
  for (QFuture<void>& future : futures.first(40)) future.waitForFinished();
  EXPECT_EQ(pool.stats().waiting, 60);
  held.release();
  for (QFuture<void>& future : futures) future.waitForFinished();
  EXPECT_EQ(ran, 60);
}

TEST_F(Runs, AContinuationMayWaitForTheNextTask) {
  Lease held = pool.acquire();
  QList<QFuture<void>> futures;
  for (int n = 0; n < 50; ++n) {
    futures << run(pool, [](const QSqlDatabase&) {}).then([this] {
      const auto task = [](const QSqlDatabase& db) { return ask(db, "SELECT 7").toInt(); };
      EXPECT_EQ(run(pool, task).result(), 7);
    });
  }
  held.release();
  for (QFuture<void>& future : futures) future.waitForFinished();
}

TEST_F(Runs, WhatATaskDeletesLaterGoesThoughTheThreadsStayBusy) {
  Pool other({.url = "qt+sqlite::memory:"});
  std::promise<void> destroyed;
  auto busy = run(other, [outcome = destroyed.get_future()](const QSqlDatabase&) {
    return outcome.wait_for(20s);
  });
  run(pool, [&](const QSqlDatabase&) {
    QObject* object = std::make_unique<QObject>().release();
    QObject::connect(object, &QObject::destroyed,
                     [told = std::move(destroyed)]() mutable { told.set_value(); });
    object->deleteLater();
  }).waitForFinished();
  EXPECT_EQ(busy.result(), std::future_status::ready);
}

TEST_F(Runs, AnIdleThreadEndsAndMayRunATaskAsItDoes) {
  std::promise<int> answer;
  std::future<int> outcome = answer.get_future();
  run(pool, [&](const QSqlDatabase&) {
    QThread* thread = QThread::currentThread();
    auto run_another = [this, told = std::move(answer)]() mutable {
      told.set_value(run(pool, [](const QSqlDatabase&) { return 7; }).result());
    };
    QObject::connect(thread, &QThread::finished, std::move(run_another));
  }).waitForFinished();
  ASSERT_EQ(outcome.wait_for(20s), std::future_status::ready);
  EXPECT_EQ(outcome.get(), 7);
}

TEST_F(Runs, MayUseATimerAndEndAChildProcess) {
  const auto task = [](const QSqlDatabase&) {
    QProcess child;
    QTimer::singleShot(1, &child, &QProcess::terminate);
    child.start("sleep", {"20"});
    QEventLoop loop;
    QObject::connect(&child, &QProcess::finished, &loop, &QEventLoop::quit);
    loop.exec();
    return child.exitStatus();
  };
  ASSERT_TRUE(test::eventually([] { return !has_thread_named("lumapool task"); }));
  Lease held = pool.acquire();
  auto future = run(pool, task);
  held.discard();  // So a worker, which blocks every signal, starts the task's thread.
  EXPECT_EQ(future.result(), QProcess::CrashExit);
}

TEST_F(Runs, AThreadThatIsSlowToEndHoldsUpNoOther) {
  const auto ended = std::make_shared<std::atomic<int>>(0);
  std::latch both_run(2);
  const auto task = [&](const QSqlDatabase&) {
    both_run.arrive_and_wait();
    QObject::connect(QThread::currentThread(), &QThread::finished, [ended] {
      ++*ended;
      if (test::eventually([&] { return *ended >= 2; })) ++*ended;
    });
  };
  Pool other({.url = "qt+sqlite::memory:"});
  for (QFuture<void> future : {run(pool, task), run(other, task)}) future.waitForFinished();
  EXPECT_TRUE(test::eventually([&] { return *ended == 4; }, 60s));
}

TEST_F(Runs, NeedAQtPool) {
  Pool native({.url = "sqlite::memory:"});
  EXPECT_THAT([&] { Database{native}; }, testing::ThrowsMessage<UsageError>(HasSubstr("qt+")));
  EXPECT_THROW(run(native, [](const QSqlDatabase&) {}).waitForFinished(), UsageError);
}

}  // namespace
}  // namespace lumapool::qt
