// database.cc: creates the benchmarks' account and table.
#include "tests/bench/database.h"

#include <fmt/format.h>

#include <stdexcept>

namespace lumapool::bench {

// unixODBC's pool has no cap, and may open a connection for each of a thousand threads.
Database::Database() : server_(test::Settings{"max_connections=1100"}) {
  server_.admin(
      fmt::format("CREATE ROLE {} LOGIN SUPERUSER PASSWORD '{}';"
                  "CREATE TABLE item (id integer PRIMARY KEY, stock integer NOT NULL);"
                  "INSERT INTO item SELECT id, 3 * id FROM generate_series(0, {}) AS id;"
                  "ANALYZE item",
                  username, password, item_count - 1));
}

std::string Database::url(const std::string& scheme) const {
  return fmt::format("{}://127.0.0.1:{}/{}?user={}&password={}", scheme, server_.port(),
                     test::Server::database, username, password);
}

std::string Database::keywords() const {
  return fmt::format("host=127.0.0.1 port={} dbname={} user={} password={}", server_.port(),
                     test::Server::database, username, password);
}

void Database::check_stock(int id, int stock) {
  if (stock != 3 * id) throw std::runtime_error(fmt::format("item {} has stock {}", id, stock));
}

}  // namespace lumapool::bench
