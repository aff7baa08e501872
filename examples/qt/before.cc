// before.cc: a Qt application as it is often written, with a connection for each task.
#include <QCoreApplication>

#include "examples/qt/report.h"

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  return print_report();
}
