// exit_order.cc: exit_order ORDER URL USER PASSWORD ends a pool and the application in one order.
// It prints nothing and exits with 0 if all went well.
#include <lumapool/qt.h>

#include <QCoreApplication>
#include <QSqlQuery>
#include <QUrl>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>

namespace {

using lumapool::qt::Database;

std::unique_ptr<lumapool::Pool> static_pool;
std::optional<Database> static_borrow;

// It goes after the application, and before Qt's own statics, without which Qt would leak it.
QSqlQuery& static_query(const QSqlDatabase& db) {
  static QSqlQuery query;
  return query = QSqlQuery(db);
}

bool works(QSqlQuery& query) { return query.prepare("SELECT 1") && query.exec() && query.next(); }

bool runs_a_query(const QSqlDatabase& db) {
  QSqlQuery query(db);
  return works(query);
}

bool works(lumapool::Pool& pool) {
  return pool.query_value<int>("SELECT ?", 1) == 1 &&
         lumapool::qt::run(pool, runs_a_query).result();
}

bool is_refused(const lumapool::Config& config) {
  try {
    const lumapool::Pool pool(config);
    return false;
  } catch (const lumapool::ConfigError& error) {
    return std::string_view(error.what()).find("QCoreApplication") != std::string_view::npos;
  }
}

// Leaves one connection idle and one open.
bool works_installed(const lumapool::Config& config) {
  const QUrl url(QString::fromStdString(config.url));
  const QString driver = u'Q' + url.scheme().mid(3).toUpper();
  lumapool::qt::install(driver);
  for (const char* name : {"idle", "open"}) {
    QSqlDatabase db = QSqlDatabase::addDatabase(driver, name);
    db.setHostName(url.host());
    db.setPort(url.port());
    db.setDatabaseName(url.host().isEmpty() ? url.path() : url.path().mid(1));
    if (!db.open(config.username.c_str(), config.password.c_str())) return false;
    if (!works(static_query(db))) return false;
  }
  QSqlDatabase::database("idle").close();
  return true;
}

// Ends the application as soon as a task has been given its connection.
bool finishes_task(lumapool::Pool& pool, std::optional<QCoreApplication>& application) {
  const QFuture<bool> task = lumapool::qt::run(pool, runs_a_query);
  while (pool.stats().waiting > 0) std::this_thread::yield();
  application.reset();
  return task.result();
}

bool succeeds(std::string_view order, const lumapool::Config& config, int argc, char** argv) {
  if (order == "no-application") return is_refused(config);
  std::optional<QCoreApplication> application(std::in_place, argc, argv);
  if (order == "installed") return works_installed(config);
  static_pool = std::make_unique<lumapool::Pool>(config);
  if (order == "amid-a-task") return finishes_task(*static_pool, application);
  if (!works(*static_pool)) return false;
  if (order == "statics") return works(static_query(static_borrow.emplace(*static_pool).get()));
  if (order == "application-first") application.reset();
  static_pool.reset();
  return application || is_refused(config);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const lumapool::Config config{.url = argv[2],
                                .username = argv[3],
                                .password = argv[4],
                                .minimum_idle = 4,
                                .on_log = [](auto, auto) {}};
  return succeeds(argv[1], config, argc, argv) ? 0 : 1;
}
