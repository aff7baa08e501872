// after.cc: the application of before.cc, pooled. No line of report.cc changes.
#include <lumapool/qt.h>

#include <QCoreApplication>

#include "examples/qt/report.h"

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  lumapool::qt::install("QPSQL");
  return print_report();
}
