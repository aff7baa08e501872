// qt_shell.cc: the least program that prints a query's rows through Qt, which has no SQL shell.
//   qt_shell DRIVER SQL DATABASE [PORT USER PASSWORD]
#include <QCoreApplication>
#include <QSqlDatabase>
#include <QSqlError>
#include <QSqlQuery>
#include <QSqlRecord>
#include <QTextStream>
#include <QVariant>

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  const QStringList given = QCoreApplication::arguments();
  QSqlDatabase database = QSqlDatabase::addDatabase(given.value(1));
  database.setDatabaseName(given.value(3));
  database.setHostName("127.0.0.1");
  database.setPort(given.value(4).toInt());
  if (!database.open(given.value(5), given.value(6))) {
    qFatal("%s", qUtf8Printable(database.lastError().text()));
  }
  QSqlQuery query;
  query.setForwardOnly(true);
  if (!query.exec(given.value(2))) qFatal("%s", qUtf8Printable(query.lastError().text()));
  QTextStream out(stdout);
  const int columns = query.record().count();
  while (query.next()) {
    for (int column = 0; column < columns; ++column) {
      out << query.value(column).toString() << (column + 1 < columns ? '|' : '\n');
    }
  }
}
