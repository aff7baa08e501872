// qt_main.cc: a GoogleTest main under which every route works.
#include <gmock/gmock.h>

#include <QCoreApplication>

#include "tests/support/odbc_files.h"

int main(int argc, char** argv) {
  lumapool::test::use_private_odbc_files();
  testing::InitGoogleMock(&argc, argv);
  const QCoreApplication application(argc, argv);
  return RUN_ALL_TESTS();
}
