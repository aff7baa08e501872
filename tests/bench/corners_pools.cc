// corners_pools.cc: unusual ways to borrow, beside SOCI's pool, and the command beside psql.
#include <fmt/format.h>
#include <lumapool/data_sources.h>
#include <soci/connection-pool.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include <deque>
#include <fstream>
#include <system_error>

#include "tests/bench/corners.h"
#include "tests/bench/full_pool.h"

namespace lumapool::bench {
namespace {

// SOCI's sessions stay closed, as its pool never looks at them.
using SociPool = soci::connection_pool;

void borrow(SociPool& pool) { pool.give_back(pool.lease()); }

Work counted(const auto& work) {
  return [work] {
    work();
    return 1;
  };
}

void allow_many_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &files) != 0)
    throw std::system_error(errno, std::generic_category());
}

class PoolCorners {
 public:
  explicit PoolCorners(const Race& race)
      : table_(race, "Borrowing on SQLite beside SOCI", "peer") {}

  void threads(const char* corner, int size, Shape shape) {
    FullPool ours(url_, shape.second);
    SociPool rivals(shape.second);
    const auto timer = [&](auto cycle) -> Timer {
      return [=](std::chrono::milliseconds length) {
        return 1 / repeat({shape.first, 4 * length}, [&](int, std::int64_t) { cycle(); });
      };
    };
    table_.add_timed(corner, size, timer([&] { ours.borrow(); }), timer([&] { borrow(rivals); }));
  }

  void pools_in_turn(int count) {
    std::deque<FullPool> ours;
    std::deque<SociPool> rivals;
    for (int made = 0; made < count; ++made) {
      ours.emplace_back(url_, 2);
      rivals.emplace_back(2);
    }
    table_.add("borrow from each in turn, pools", count, counted([&] {
                 for (FullPool& pool : ours) pool.borrow();
               }),
               counted([&] {
                 for (SociPool& pool : rivals) borrow(pool);
               }));
  }

  // `run_returns` says on which thread the leases go back.
  void hold(const char* corner, int count, void (*run_returns)(const std::function<void()>&)) {
    FullPool ours(url_, count);
    SociPool rivals(count);
    std::vector<Lease> leases(count);
    std::vector<std::size_t> positions(count);
    table_.add(corner, count, counted([&] {
                 for (Lease& lease : leases) lease = ours.pool().acquire();
                 run_returns([&] {
                   for (Lease& lease : leases) lease.release();
                 });
               }),
               counted([&] {
                 for (std::size_t& position : positions) position = rivals.lease();
                 run_returns([&] {
                   for (const std::size_t position : positions) rivals.give_back(position);
                 });
               }));
  }

  void try_acquire(bool all_lent, int size) {
    FullPool ours(url_, size);
    SociPool rivals(size);
    std::vector<Lease> held(all_lent ? size : 0);
    for (Lease& lease : held) {
      lease = ours.pool().acquire();
      rivals.lease();
    }
    table_.add(
        all_lent ? "try_acquire with all lent, connections" : "try_acquire, connections", size,
        [&] { return ours.pool().try_acquire().has_value(); },
        [&] {
          std::size_t position = 0;
          const bool got = rivals.try_lease(position, 0);
          if (got) rivals.give_back(position);
          return got;
        });
  }

  void acquire_async(int count) {
    FullPool ours(url_, 10);
    SociPool rivals(10);
    const Work our_work = [&] {
      const auto left = std::make_shared<std::latch>(count);
      std::atomic<std::size_t> granted = 0;
      for (int asked = 0; asked < count; ++asked) {
        ours.pool().acquire_async([left, &granted](Lease lease, const std::exception_ptr&) {
          if (lease) ++granted;
          lease.release();
          left->count_down();
        });
      }
      left->wait();
      return granted.load();
    };
    table_.add("acquire_async beside std::async, at once", count, our_work, [&] {
      std::vector<std::future<void>> borrows(count);
      for (auto& done : borrows) done = std::async(std::launch::async, [&] { borrow(rivals); });
      return borrows.size();
    });
  }

  void data_sources(int count) {
    const std::string file = folder_.file("pools.toml");
    std::map<std::string, SociPool> rivals;
    std::string name;
    for (std::ofstream toml(file); std::ssize(rivals) < count;) {
      name = fmt::format("source_{}", rivals.size());
      toml << fmt::format("[pools.{}]\nurl = '{}'\n", name, url_);
      rivals.try_emplace(name, 1);
    }
    DataSources ours(file);
    table_.add("DataSources::get and borrow beside std::map, names", count,
               counted([&] { const Lease lease = ours.get(name).acquire(); }),
               counted([&] { borrow(rivals.at(name)); }));
  }

  void start_and_close(int size) {
    table_.add("start, fill and close beside SQLite, connections", size,
               counted([&] { const FullPool pool(url_, size); }), counted([&] {
                 std::vector<sqlite3*> connections(size);
                 for (sqlite3*& connection : connections) {
                   sqlite3_open(file_.c_str(), &connection);
                   sqlite3_exec(connection, "SELECT * FROM sqlite_schema", nullptr, nullptr,
                                nullptr);
                 }
                 for (sqlite3* connection : connections) sqlite3_close(connection);
               }));
  }

 private:
  test::TempDirectory folder_;
  std::string file_ = folder_.file("corners.db");
  std::string url_ = "sqlite:" + file_;
  CornerTable table_;
};

}  // namespace

void print_pool_table(const Race& race) {
  allow_many_files();
  PoolCorners corners(race);
  for (const int size : {1, 100, 1'000}) corners.threads("borrow, connections", size, {1, size});
  for (const int count : {1, 100, 1'000}) {
    corners.threads("borrow from 10 connections, threads", count, {count, 10});
  }
  for (const int count : {10, 100}) corners.pools_in_turn(count);
  for (const int count : {3, 10, 100, 1'000}) {
    corners.hold("one thread holds, leases", count, [](const auto& returns) { returns(); });
  }
  for (const int count : {100, 1'000}) {
    corners.hold("a new thread returns, leases", count,
                 [](const auto& returns) { std::thread(returns).join(); });
  }
  for (const bool all_lent : {false, true}) {
    for (const int size : {100, 1'000}) corners.try_acquire(all_lent, size);
  }
  for (const int count : {1, 100, 1'000}) corners.acquire_async(count);
  for (const int count : {10, 100}) corners.data_sources(count);
  for (const int size : {1, 10, 100, 1'000}) corners.start_and_close(size);
}

void print_command_table(const Race& race) {
  const Database database;
  CornerTable table(race, "The command on PostgreSQL beside psql", "psql");
  const auto command = [](const std::vector<std::string>& arguments) {
    return counted([=] { test::run({.arguments = arguments}); });
  };
  for (const int rows : {1, 10'000, 100'000}) {
    const std::string sql =
        fmt::format("SELECT id, 'item ' || id AS name FROM generate_series(1, {}) AS id", rows);
    table.add("lumapool query, rows", rows, command({"cli/lumapool", "query", database.url(), sql}),
              command({test::PostgresServer::program("psql"), "-X", "-c", sql, database.url()}));
  }
}

}  // namespace lumapool::bench
