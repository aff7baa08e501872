// routes.h: Qt's drivers, each with a database to reach, and what the tests do with them.
#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <lumapool/qt.h>

#include <QSqlDriver>
#include <QSqlError>
#include <QSqlQuery>
#include <ostream>
#include <source_location>

#include "tests/support/eventually.h"
#include "tests/support/odbc_files.h"
#include "tests/support/target.h"

inline void PrintTo(const QString& text, std::ostream* out) { *out << text.toStdString(); }

namespace lumapool::qt {

struct Route {
  QString driver;
  test::Target target;

  [[nodiscard]] bool is(test::Backend backend) const { return target.backend == backend; }

  // For a pool of the application's own. `port` is the shared server's unless it is given.
  [[nodiscard]] Config config(int port = 0) const {
    auto made = (port != 0 ? target.login(port) : target.login()).as<Config>();
    if (driver == u"QODBC") made.url.insert(0, "qt+");
    made.on_log = log;
    return made;
  }
};

inline std::ostream& operator<<(std::ostream& out, const Route& route) {
  return out << route.driver.toStdString();
}

// Of the drivers named, those that this build of Qt is said to have.
inline auto routes(const QStringList& drivers) {
  const QStringList built = qEnvironmentVariable("QT_DRIVERS", drivers.join(u',')).split(u',');
  std::vector<Route> chosen;
  for (const auto& [driver, target] :
       {std::pair("QSQLITE", "qtsql_sqlite"), std::pair("QPSQL", "qtsql_postgres"),
        std::pair("QMYSQL", "qtsql_mariadb"), std::pair("QODBC", "odbc_postgres")}) {
    if (drivers.contains(driver) && built.contains(driver))
      chosen.push_back({driver, test::target(target)});
  }
  return testing::ValuesIn(chosen);
}

inline std::string text_of(const QSqlError& error) { return error.text().toStdString(); }

inline constexpr const char* libsqlite = "libsqlite3.so.0";

// A function of a client library that Qt's driver has loaded.
template <typename Signature>
Signature* loaded(const char* library, const char* name) {
  return reinterpret_cast<Signature*>(dlsym(dlopen(library, RTLD_LAZY | RTLD_NOLOAD), name));
}

// Runs SQL that must work, and gives its first value.
inline QVariant ask(const QSqlDatabase& db, const QString& sql, const QVariantList& values = {},
                    std::source_location where = std::source_location::current()) {
  QSqlQuery query(db);
  bool ran = values.isEmpty() ? query.exec(sql) : query.prepare(sql);
  for (const QVariant& value : values) query.addBindValue(value);
  if (ran && !values.isEmpty()) ran = query.exec();
  if (!ran) ADD_FAILURE_AT(where.file_name(), where.line()) << text_of(query.lastError());
  return query.next() ? query.value(0) : QVariant();
}

// An application that adds databases as any other does.
class Application : public testing::Test {
 protected:
  void TearDown() override {
    remove_databases();
    for (const QString& driver : QSqlDatabase::drivers()) uninstall(driver);
  }

  static void remove_databases() {
    for (const QString& name : QSqlDatabase::connectionNames()) QSqlDatabase::removeDatabase(name);
  }

  // Not yet open. `port` is the shared server's unless it is given.
  QSqlDatabase add(const Route& route, int port = 0) {
    QSqlDatabase db = QSqlDatabase::addDatabase(route.driver, QString::number(++added_));
    if (route.is(test::Backend::sqlite)) {
      db.setDatabaseName(QString::fromStdString(files_.file("test.db")));
      return db;
    }
    db.setPort(port != 0 ? port : route.target.shared_server().port());
    db.setUserName(test::Server::username);
    if (route.driver == u"QODBC") {
      db.setDatabaseName(
          QString::fromStdString(route.target.login(db.port()).url).section(u':', 1));
      db.setPassword(u'{' + QString(test::Server::password).replace(u'}', "}}") + u'}');
    } else {
      db.setHostName("127.0.0.1");
      db.setDatabaseName(test::Server::database);
      db.setPassword(test::Server::password);
    }
    return db;
  }

  QSqlDatabase open(const Route& route, int port = 0) {
    QSqlDatabase db = add(route, port);
    EXPECT_TRUE(db.open()) << text_of(db.lastError());
    return db;
  }

  // Of the pool that was used last.
  static Stats stats() { return installed_pools().at(0)->stats(); }

 private:
  test::TempDirectory files_;
  std::atomic<int> added_{0};
};

}  // namespace lumapool::qt
