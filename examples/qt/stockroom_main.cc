// stockroom_main.cc: stockroom [URL] shows the window, by default on a database in memory.
#include <QApplication>
#include <iostream>

#include "examples/qt/stockroom.h"

int main(int argc, char** argv) try {
  const QApplication application(argc, argv);
  Stockroom window({.url = argc > 1 ? argv[1] : "qt+sqlite::memory:", .pool_name = "stockroom"});
  window.show();
  return QApplication::exec();
} catch (const lumapool::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
