// sqlite_database.h: makes all of a pool's QSQLITE connections reach the same database.
#pragma once

#include <mutex>
#include <optional>

#include "drivers/qtsql/stock_driver.h"

namespace lumapool::drivers::qtsql {

class SqliteDatabase {
 public:
  // Puts in the name to open: a file's is absolute, so that it does not follow a chdir, and an
  // in-memory database has one that connections share.
  void resolve(Address& address);

 private:
  std::mutex mutex_;  // Guards the rest.
  QString name_;
  std::optional<StockDriver> anchor_;  // Keeps an in-memory database while no connection does.
};

}  // namespace lumapool::drivers::qtsql
