// scoped.cc: Database and run(), on a pool of the application's own. Prints "2 items".
#include <lumapool/qt.h>

#include <QCoreApplication>
#include <QSqlError>
#include <QSqlQuery>
#include <iostream>
#include <stdexcept>

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  lumapool::Pool pool({.url = "qt+sqlite::memory:", .on_log = lumapool::qt::log});

  {
    const lumapool::qt::Database db(pool);  // Borrows until the end of the scope.
    QSqlQuery query(db.get());
    query.exec("CREATE TABLE item (name TEXT)");
  }

  pool.transaction([&] {
    pool.execute("INSERT INTO item VALUES (?)", "bolt");
    const lumapool::qt::Database db(pool, lumapool::qt::join_transaction);
    QSqlQuery query(db.get());
    if (!query.exec("INSERT INTO item VALUES ('nut')")) {
      throw std::runtime_error(query.lastError().text().toStdString());  // Rolls back both.
    }
  });

  QFuture<int> count = lumapool::qt::run(pool, [](const QSqlDatabase& db) {
    QSqlQuery query("SELECT count(*) FROM item", db);
    return query.next() ? query.value(0).toInt() : -1;
  });
  std::cout << count.result() << " items\n";
}
