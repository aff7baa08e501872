#include "drivers/common/sqlite_path.h"

#include <string>
#include <system_error>

#include "drivers/common/failure.h"

namespace lumapool::drivers {

void check_sqlite_path(const std::filesystem::path& path, std::string_view scheme) {
  std::error_code ignored;
  if (path.native().starts_with("file:") || path == ":memory:" || exists(path, ignored)) return;
  const std::string name = path.filename();
  if (name.find('=', name.find('?')) != std::string::npos) {
    throw Failure(LUMAPOOL_ERROR_CONFIG,
                  "the options would become part of a new file's name. Write " +
                      std::string(scheme) +
                      ":file:shop.db?mode=ro for SQLite's URI options, and put a PRAGMA in "
                      "connection_init_sql");
  }
  if (name == ":memory" || name == "memory:" || name == ":memory:") {
    throw Failure(LUMAPOOL_ERROR_CONFIG, "this would make a file named '" + name + "'. Write " +
                                             std::string(scheme) +
                                             "::memory: for a database in memory");
  }
}

}  // namespace lumapool::drivers
