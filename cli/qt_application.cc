// qt_application.cc: the module that gives the lumapool command a QCoreApplication.
#include <QCoreApplication>
#include <array>

#pragma GCC visibility push(default)
extern "C" {

void* lumapool_start_qt() {
  static int count = 1;
  static char name[] = "lumapool";
  static std::array<char*, 2> arguments{name, nullptr};
  return new QCoreApplication(count, arguments.data());
}

void lumapool_stop_qt(void* application) { delete static_cast<QCoreApplication*>(application); }
}
#pragma GCC visibility pop
