// qt.cc: a Qt application that links lumapool-qt.
#include <lumapool/qt.h>

#include <QCoreApplication>
#include <QSqlQuery>
#include <QVariant>
#include <iostream>

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  lumapool::Pool pool({.url = "qt+sqlite:qt.db"});
  lumapool::qt::Database database(pool);
  QSqlQuery query(database.get());
  if (!query.exec("SELECT 6 * 7") || !query.next()) return 1;
  std::cout << query.value(0).toInt() << '\n';
}
