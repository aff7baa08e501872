// database.cc: finds and opens the file or memory behind an sqlite: URL.
#include "drivers/sqlite/database.h"

#include <atomic>
#include <filesystem>

#include "drivers/common/failure.h"
#include "drivers/common/sqlite_path.h"

namespace lumapool::drivers::sqlite {
namespace {

// An in-memory database is one allocation, and SQLite makes none larger. Its default is half this.
constexpr sqlite3_int64 largest_memory_database = 0x7fff0000;

Handle open_named(const std::string& name) {
  sqlite3* opened = nullptr;
  int code = sqlite3_open_v2(name.c_str(), &opened,
                             SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI |
                                 SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE,
                             nullptr);
  Handle handle(opened);
  // Only a read shows that the file is no database. A locked one evidently is.
  if (code == SQLITE_OK) {
    code = sqlite3_exec(opened, "PRAGMA schema_version", nullptr, nullptr, nullptr);
  }
  if (code != SQLITE_OK && code != SQLITE_BUSY) {
    throw Failure(code == SQLITE_ERROR ? LUMAPOOL_ERROR_CONFIG : LUMAPOOL_ERROR_CONNECTION,
                  "cannot open " + name + ": " + sqlite3_errmsg(opened), {}, code);
  }
  sqlite3_extended_result_codes(opened, 1);
  return handle;
}

// The start of a file: URI for a name in the current directory.
std::string uri_of_current_directory() {
  std::string uri = "file:";
  for (const char letter : (std::filesystem::current_path() / "").string()) {
    if (letter == '%') {
      uri += "%25";
    } else if (letter == '?' || letter == '#') {
      uri += letter == '?' ? "%3F" : "%23";
    } else {
      uri += letter;
    }
  }
  return uri;
}

bool uses_memdb(sqlite3* handle) {
  sqlite3_vfs* vfs = nullptr;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_VFS_POINTER, static_cast<void*>(&vfs));
  return vfs != nullptr && std::string_view(vfs->zName) == "memdb";
}

std::string sqlite_name(std::string_view url) {
  std::string_view name = url.substr(url.find(':') + 1);
  if (name.starts_with("//")) name.remove_prefix(2);
  if (name.empty()) {
    throw Failure(LUMAPOOL_ERROR_CONFIG,
                  "the URL names no database; write sqlite:shop.db or sqlite::memory:");
  }
  check_sqlite_path(name, "sqlite");
  if (name == ":memory:" || name.starts_with("file:")) return std::string(name);
  return std::filesystem::absolute(name);  // Later connections must not follow a chdir.
}

}  // namespace

void CloseHandle::operator()(sqlite3* handle) const {
  sqlite3_busy_handler(handle, nullptr, nullptr);
  sqlite3_progress_handler(handle, 0, nullptr, nullptr);
  // A statement that a raw handle's user forgot would put off the close, and keep its locks.
  for (sqlite3_stmt* left = sqlite3_next_stmt(handle, nullptr); left != nullptr;
       left = sqlite3_next_stmt(handle, left)) {
    sqlite3_reset(left);
  }
  if (sqlite3_get_autocommit(handle) == 0) {
    sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
  }
  sqlite3_close_v2(handle);
}

Handle Database::open(std::string_view url) {
  {
    const std::scoped_lock lock(mutex_);
    if (name_.empty()) return open_first(url);
  }
  return open_named(name_);
}

Handle Database::open_first(std::string_view url) {
  std::string name = sqlite_name(url);
  // SQLite has many spellings for a database with no file, each private to its connection.
  Handle first = open_named(name);
  const char* file = sqlite3_db_filename(first.get(), "main");
  if (uses_memdb(first.get()) && name.starts_with("file:/")) {
    anchor_.swap(first);  // The whole process shares this one, while it has a connection.
  } else if (file == nullptr || *file == '\0' || uses_memdb(first.get())) {
    static std::atomic<int> count = 0;
    name = "file:/lumapool-" + std::to_string(++count) + "?vfs=memdb";
    anchor_ = open_named(name);
    sqlite3_int64 limit = largest_memory_database;
    sqlite3_file_control(anchor_.get(), "main", SQLITE_FCNTL_SIZE_LIMIT, &limit);
  } else if (name.starts_with("file:") && !name.starts_with("file:/")) {
    name.replace(0, name.find(':') + 1, uri_of_current_directory());
  }
  name_ = name;
  if (anchor_) first = open_named(name_);
  return first;
}

}  // namespace lumapool::drivers::sqlite
