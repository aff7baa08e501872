// log.cc: sends a pool's log to Qt's.
#include "lumapool/qt.h"

namespace lumapool::qt {

const QLoggingCategory& log_category() {
  static const auto& category = *new QLoggingCategory("lumapool", QtInfoMsg);  // Outlives pools.
  return category;
}

// Each goes one level down. A pool warns of what it mends by itself or reports as an error too,
// such as a server's restart, and that must not end a program that runs with QT_FATAL_WARNINGS.
void log(LogLevel level, std::string_view line) {
  const int size = static_cast<int>(line.size());
  if (level == LogLevel::error) {
    qCWarning(log_category, "%.*s", size, line.data());
  } else if (level == LogLevel::warning) {
    qCInfo(log_category, "%.*s", size, line.data());
  } else {
    qCDebug(log_category, "%.*s", size, line.data());
  }
}

}  // namespace lumapool::qt
