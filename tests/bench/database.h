// database.h: the private PostgreSQL server and the table that every contender uses.
#pragma once

#include <string>

#include "tests/support/server.h"

namespace lumapool::bench {

class Database {
 public:
  /// Plain text, which every peer's URL syntax can carry.
  static constexpr const char* username = "bench";
  static constexpr const char* password = "bench";
  /// The table item(id, stock) has ids from 0 up to this.
  static constexpr int item_count = 1000;

  Database();

  [[nodiscard]] const test::PostgresServer& server() const { return server_; }
  /// SCHEME://HOST:PORT/DATABASE?user=...&password=...
  [[nodiscard]] std::string url(const std::string& scheme = "postgresql") const;
  /// The same, as libpq's keyword=value pairs.
  [[nodiscard]] std::string keywords() const;

  /// Throws unless `stock` is what the table has for `id`.
  static void check_stock(int id, int stock);

 private:
  test::PostgresServer server_;
};

}  // namespace lumapool::bench
