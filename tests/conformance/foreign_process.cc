// foreign_process.cc: compiles a German locale, since few machines have one installed.
#include "tests/conformance/foreign_process.h"

#include <clocale>
#include <cstdlib>
#include <ctime>

#include "tests/support/files.h"
#include "tests/support/process.h"

// NOLINTBEGIN(concurrency-mt-unsafe): the locale and the zone are the process's by their nature.
namespace lumapool::conformance {
namespace {

std::locale compile_german() {
  static const test::TempDirectory locales;
  test::run({.arguments = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", locales.file("de_DE")}});
  setenv("LOCPATH", (locales.path().string() + ":/usr/lib/locale").c_str(), 1);
  return std::locale("de_DE");
}

}  // namespace

ForeignProcess::ForeignProcess() : c_locale_(std::setlocale(LC_ALL, nullptr)) {
  static const std::locale german = compile_german();
  std::locale::global(german);  // This sets the C locale too.
  if (const char* zone = std::getenv("TZ")) zone_ = zone;
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
}

ForeignProcess::~ForeignProcess() {
  std::locale::global(cpp_locale_);
  static_cast<void>(std::setlocale(LC_ALL, c_locale_.c_str()));
  if (zone_) {
    setenv("TZ", zone_->c_str(), 1);
  } else {
    unsetenv("TZ");
  }
  tzset();
}

}  // namespace lumapool::conformance
// NOLINTEND(concurrency-mt-unsafe)
