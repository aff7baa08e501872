// database.h: the database that an sqlite: URL names, as all of a pool's connections share it.
#pragma once

#include <sqlite3.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "drivers/sqlite/lock_queue.h"

namespace lumapool::drivers::sqlite {

struct CloseHandle {
  void operator()(sqlite3* handle) const;
};
using Handle = std::unique_ptr<sqlite3, CloseHandle>;

class Database {
 public:
  // Takes sqlite:PATH, sqlite://PATH, sqlite::memory: or sqlite:file:URI. Throws Failure.
  Handle open(std::string_view url);
  LockQueue& lock_queue() { return lock_queue_; }

 private:
  Handle open_first(std::string_view url);

  std::mutex mutex_;  // Guards the next two, until the first connection has set them.
  std::string name_;
  Handle anchor_;  // Keeps an in-memory database alive while the pool has no connection.
  LockQueue lock_queue_;
};

}  // namespace lumapool::drivers::sqlite
