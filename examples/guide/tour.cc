// tour.cc: the samples of the manual's pages on queries, borrowing and data sources.
#include <lumapool/lumapool.h>

#include <future>
#include <iostream>

using namespace std::chrono_literals;

namespace {

struct Item {
  std::int64_t id;
  std::string name;
  std::optional<lumapool::Date> sold;
};

void verbs(lumapool::Pool& pool) {
  std::vector<Item> stock{{1, "lamp", std::nullopt}, {2, "desk", 2024y / 2 / 29}};
  pool.execute_batch("INSERT INTO item VALUES (?, ?, ?)", stock);
  std::int64_t id = pool.insert("INSERT INTO item (name) VALUES (?)", "id", "chair");
  std::int64_t changed = pool.execute("UPDATE item SET name = :name WHERE id = :id",
                                      lumapool::arg("id", id), lumapool::arg("name", "stool"));

  auto count = pool.query_value<int>("SELECT count(*) FROM item");
  auto name = pool.query_optional<std::string>("SELECT name FROM item WHERE id = ?", 42);
  auto items = pool.query_all<Item>("SELECT id, name, sold FROM item ORDER BY id");
  std::cout << changed << ' ' << count << ' ' << name.value_or("-") << ' ' << items[2].name << '\n';
}

void several_results(lumapool::Pool& pool) {
  lumapool::Rows rows = pool.query("SELECT min(id) FROM item; SELECT max(id) FROM item");
  do {
    for (const lumapool::Row& row : rows) std::cout << row.get<int>(0) << '\n';
  } while (rows.next_result());
}

void transactions(lumapool::Pool& pool) {
  pool.transaction({.isolation = lumapool::Isolation::serializable, .retries = 3}, [&] {
    pool.execute("DELETE FROM item WHERE id = ?", 3);
    try {
      pool.transaction({.propagation = lumapool::Propagation::savepoint},
                       [&] { pool.execute("INSERT INTO item (id) VALUES (1)"); });
    } catch (const lumapool::ConstraintError&) {
      std::cout << "the insert is undone, and the delete stands\n";
    }
  });
  std::cout << pool.query_value<int>("SELECT count(*) FROM item") << '\n';
}

void leases(lumapool::Pool& pool) {
  lumapool::Lease lease = pool.acquire(2s);
  lease.execute("CREATE TEMPORARY TABLE basket (id INTEGER)");  // Gone for the next borrower.
  std::cout << pool.stats().active << " active\n";
}

void callback(lumapool::Pool& pool) {
  std::promise<bool> got;
  pool.acquire_async([&](lumapool::Lease lease, const std::exception_ptr& error) {
    got.set_value(!error && lease.query_value<int>("SELECT 1") == 1);
  });
  std::cout << got.get_future().get() << '\n';
}

void live_changes(lumapool::Pool& pool) {
  lumapool::Config config = pool.config();
  config.maximum_pool_size = 20;
  pool.reconfigure(config);
  std::cout << pool.config().maximum_pool_size << '\n';
}

// Reading a file connects to nothing.
void files() {
  const lumapool::Config orders = lumapool::DataSources("servers.toml").config("orders");
  std::cout << orders.username << ' ' << orders.maximum_pool_size << '\n';
  const lumapool::Config cluster = lumapool::DataSources("failover.toml").config("orders");
  std::cout << cluster.failover_urls.size() << " more servers\n";
}

}  // namespace

int main() {
  lumapool::DataSources sources("lumapool.toml");
  lumapool::Pool& orders = sources.get("orders");

  orders.execute("CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT, sold DATE)");
  for (const auto part : {verbs, several_results, transactions, leases, callback, live_changes}) {
    part(orders);
  }
  files();
}
