// differential_session_test.cc: logins, scripts, locks and notifications, with and without
// install().
#include <QCoreApplication>
#include <QThread>

#include "qt/tests/differential.h"

namespace lumapool::qt {
namespace {

class WithAServer : public Differential {};

TEST_P(WithAServer, AFailedOpenHasTheSameError) {
  const test::Socket nobody_listens = test::Socket::reserve_port();
  compare([&](QSqlDatabase& db) {
    QSqlDatabase unreachable = add(GetParam(), nobody_listens.port());
    see(unreachable.open());
    see(unreachable.lastError(), unreachable.isOpenError());
    QSqlDatabase stranger = add(GetParam());
    stranger.setPassword("app");  // Also the user's name, which the error must still show.
    see(stranger.open());
    see(stranger.lastError(), stranger.isOpen());
    see(db.open(), db.open());
  });
}

TEST_P(WithAServer, SeveralResults) {
  compare([&](QSqlDatabase& db) {
    QSqlQuery query("SELECT 1 AS one; UPDATE item SET shelf = 2; SELECT 2 AS two, 3 AS three", db);
    do {
      see_rows(query);
    } while (query.nextResult());
    see_state(query);
  });
}

INSTANTIATE_TEST_SUITE_P(, WithAServer, routes({"QPSQL", "QMYSQL", "QODBC"}),
                         testing::PrintToStringParamName());

class WithAFile : public Differential {};

TEST_P(WithAFile, AStarFailsOnceOnALockAndThenHasTheNewColumns) {
  compare([&](QSqlDatabase& writer) {
    QSqlDatabase reader = add(GetParam());
    reader.setConnectOptions("QSQLITE_BUSY_TIMEOUT=10");
    ASSERT_TRUE(reader.open());
    ask(writer, "BEGIN EXCLUSIVE");
    ask(writer, "ALTER TABLE item ADD extra INTEGER");
    QSqlQuery query(reader);
    see(query.exec("SELECT * FROM item"));
    see_state(query);
    see(query.prepare("SELECT * FROM item WHERE id = ?"));
    see(query.lastError(), query.lastQuery());
    ask(writer, "COMMIT");
    see_table(reader);
  });
}

INSTANTIATE_TEST_SUITE_P(, WithAFile, routes({"QSQLITE"}), testing::PrintToStringParamName());

class WithNotifications : public Differential {
 protected:
  void expect_notification(const QSqlDatabase& db) {
    int heard = 0;
    const QObject listener;
    QObject::connect(
        db.driver(), &QSqlDriver::notification, &listener,
        [&](const QString& name, QSqlDriver::NotificationSource source, const QVariant& payload) {
          see(name, static_cast<int>(source), payload);
          ++heard;
        });
    ask(db,
        GetParam().is(Backend::sqlite) ? "DELETE FROM item WHERE id = 2" : "NOTIFY item, 'sold'");
    EXPECT_TRUE(test::eventually([&] {
      QCoreApplication::processEvents();
      return heard > 0;
    }));
  }
};

TEST_P(WithNotifications, TheyArriveUntilClose) {
  compare([&](QSqlDatabase& db) {
    see(db.driver()->subscribeToNotification("item"));
    see(db.driver()->subscribedToNotifications());
    expect_notification(db);
    see(db.open());
    see(db.driver()->subscribedToNotifications());
  });
}

TEST_P(WithNotifications, TheyFollowTheDatabaseToAnotherThread) {
  compare([&](QSqlDatabase& db) {
    QThread* const here = QThread::currentThread();
    QSqlDriver& driver = *db.driver();
    // Before Qt 6.8, QPSQL leaves its socket notifier behind.
    const bool can_move = GetParam().is(Backend::sqlite) || QT_VERSION >= QT_VERSION_CHECK(6, 8, 0);
    const auto subscribe = [&] {
      driver.moveToThread(QThread::currentThread());
      see(driver.subscribeToNotification("item"));
      driver.moveToThread(here);
    };
    driver.moveToThread(nullptr);
    if (can_move) {
      const std::unique_ptr<QThread> elsewhere(QThread::create(subscribe));
      elsewhere->start();
      elsewhere->wait();
    } else {
      subscribe();
    }
    expect_notification(db);
  });
}

TEST_P(WithNotifications, ASubscriberThatLivesInNoThread) {
  compare([&](QSqlDatabase& db) {
    see(db.driver()->subscribeToNotification("item"));
    db.driver()->moveToThread(nullptr);
    see(ask(db, "SELECT 7").toInt());
    db.driver()->moveToThread(QThread::currentThread());
    expect_notification(db);
  });
}

INSTANTIATE_TEST_SUITE_P(, WithNotifications, routes({"QSQLITE", "QPSQL"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lumapool::qt
