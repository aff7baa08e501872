// report.cc: ordinary Qt SQL code, which knows nothing of lumapool.
#include "examples/qt/report.h"

#include <QElapsedTimer>
#include <QMutex>
#include <QSet>
#include <QSqlDatabase>
#include <QSqlError>
#include <QSqlQuery>
#include <QTextStream>
#include <QThreadPool>

namespace {

struct Report {
  QMutex mutex;
  int total = 0;
  QSet<int> connections;
  QSqlError error;
};

void add_square(int n, Report& report) {
  const QString name = QString::number(n);
  {
    QSqlDatabase db = QSqlDatabase::addDatabase("QPSQL", name);
    const bool opened = db.open();
    QSqlQuery query(db);
    if (opened && query.prepare("SELECT CAST(:n AS integer) * :n, pg_backend_pid()")) {
      query.bindValue(":n", n);
      query.exec();
    }
    const QMutexLocker lock(&report.mutex);
    if (query.next()) {
      report.total += query.value(0).toInt();
      report.connections << query.value(1).toInt();
    } else {
      report.error = opened ? query.lastError() : db.lastError();
    }
  }
  QSqlDatabase::removeDatabase(name);
}

}  // namespace

int print_report() {
  QElapsedTimer timer;
  timer.start();
  Report report;
  QThreadPool threads;
  threads.setMaxThreadCount(4);
  for (int n = 1; n <= 200; ++n) threads.start([n, &report] { add_square(n, report); });
  threads.waitForDone();

  if (report.error.isValid()) {
    QTextStream(stderr) << report.error.text() << '\n';
    return 1;
  }
  QTextStream(stdout) << "total " << report.total << " from " << report.connections.size()
                      << " connections in " << timer.elapsed() << " ms\n";
  return 0;
}
