// busy_shop.cc: a pool with troubles, to look at on the status page. It runs until interrupted.
// Every so often a burst of heavy reports takes all the connections, and the customers wait.
#include <lumapool/lumapool.h>
#include <lumapool/metrics.h>

#include <iostream>
#include <random>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

constexpr int item_count = 2000;

void stock_up(lumapool::Pool& pool) {
  pool.execute(
      "CREATE TABLE item (id int PRIMARY KEY, price int, stock int CHECK (stock >= 0));"
      "CREATE TABLE sale (item int, price int)");
  std::vector<std::tuple<int, int, int>> items(item_count);
  for (int id = 0; id < item_count; ++id) items[id] = {id, 100 + id % 97, id % 9};
  pool.execute_batch("INSERT INTO item VALUES (?, ?, ?)", items);
}

void serve_customer(lumapool::Pool& pool, int id) {
  const int price = pool.query_value<int>("SELECT price FROM item WHERE id = ?", id);
  pool.execute("SELECT id, stock FROM item WHERE id IN (?, ?, ?)", id, id + 1, id + 2);
  if (id % 8 != 0) return;
  pool.transaction([&] {
    pool.execute("UPDATE item SET stock = stock - 1 WHERE id = ?", id);
    pool.execute("INSERT INTO sale VALUES (?, ?)", id, price);
  });
}

void write_report(lumapool::Pool& pool) {
  lumapool::Rows report = pool.query(
      "WITH RECURSIVE day(n) AS (SELECT 1 UNION SELECT n + 1 FROM day) SELECT n FROM day LIMIT 50");
  for ([[maybe_unused]] const lumapool::Row& row : report) std::this_thread::sleep_for(60ms);
}

}  // namespace

int main(int argc, char** argv) {
  lumapool::Pool shop({.url = "sqlite::memory:",
                       .pool_name = "shop",
                       .maximum_pool_size = 5,
                       .connection_timeout = 2s,
                       .slow_statement_threshold = 1s});
  const lumapool::Pool sessions({.url = "sqlite::memory:", .pool_name = "sessions"});
  stock_up(shop);
  lumapool::metrics::Server server(argc > 1 ? argv[1] : "127.0.0.1:9464");
  server.watch_all();
  std::cout << "Open http://127.0.0.1:" << server.port() << "/\n" << std::flush;

  const auto keep_doing = [](auto work, std::chrono::milliseconds longest_pause) {
    return std::jthread([=] {
      std::minstd_rand random(std::random_device{}());
      for (;;) {
        std::this_thread::sleep_for(longest_pause / 2 + random() % 50 * longest_pause / 100);
        try {
          work(static_cast<int>(random() % item_count));
        } catch (const lumapool::Error&) {  // NOLINT(bugprone-empty-catch): the page shows it.
        }
      }
    });
  };
  std::vector<std::jthread> threads;
  for (int pair = 0; pair < 6; ++pair) {
    threads.push_back(keep_doing([&](int id) { serve_customer(shop, id); }, 50ms));
    threads.push_back(keep_doing([&](int) { write_report(shop); }, 4s));
  }
}
