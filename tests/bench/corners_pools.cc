// corners_pools.cc: unusual ways to borrow on one route, beside SOCI's pool.
#include <fmt/format.h>
#include <lumapool/data_sources.h>
#include <soci/connection-pool.h>

#include <deque>
#include <fstream>

#include "tests/bench/corners.h"
#include "tests/bench/corners_qt_client.h"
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

void on_this_thread(const std::function<void()>& work) { work(); }
void on_a_new_thread(const std::function<void()>& work) { std::thread(work).join(); }

// Both sides' pools, of one size. Several rows share them, as a large one takes seconds to fill.
struct Pools {
  Pools(const Config& config, int connections)
      : size(connections), ours(config, connections), rivals(connections) {}

  int size;
  FullPool ours;
  SociPool rivals;
};

class PoolCorners {
 public:
  PoolCorners(const Race& race, const test::Target& route)
      : route_(route), table_(race, route.name + ", borrowing beside SOCI", "peer") {}

  [[nodiscard]] Pools pools_of(int size) const { return {config_, size}; }

  void threads(const char* corner, int size, Pools& pools, int count) {
    table_.add_timed(corner, size, on_threads(count, [&] { pools.ours.borrow(); }),
                     on_threads(count, [&] { borrow(pools.rivals); }));
  }

  void pools_in_turn(int count) {
    std::deque<FullPool> ours;
    std::deque<SociPool> rivals;
    for (int made = 0; made < count; ++made) {
      ours.emplace_back(config_, 2);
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
  void hold(const std::string& corner, int count, Pools& pools,
            decltype(on_this_thread) run_returns) {
    std::vector<Lease> leases(count);
    std::vector<std::size_t> positions(count);
    table_.add(corner, count, counted([&] {
                 for (Lease& lease : leases) lease = pools.ours.pool().acquire();
                 run_returns([&] {
                   for (Lease& lease : leases) lease.release();
                 });
               }),
               counted([&] {
                 for (std::size_t& position : positions) position = pools.rivals.lease();
                 run_returns([&] {
                   for (const std::size_t position : positions) pools.rivals.give_back(position);
                 });
               }));
  }

  void try_acquire(bool all_lent, Pools& pools) {
    std::vector<std::pair<Lease, std::size_t>> held(all_lent ? pools.size : 0);
    for (auto& both : held) both = {pools.ours.pool().acquire(), pools.rivals.lease()};
    table_.add(
        all_lent ? "try_acquire with all lent, connections" : "try_acquire, connections",
        pools.size, [&] { return pools.ours.pool().try_acquire().has_value(); },
        [&] {
          std::size_t position = 0;
          const bool got = pools.rivals.try_lease(position, 0);
          if (got) pools.rivals.give_back(position);
          return got;
        });
    for (const auto& [lease, position] : held) pools.rivals.give_back(position);
  }

  void acquire_async(int count, Pools& pools) {
    const Work our_work = [&] {
      const auto left = std::make_shared<std::latch>(count);
      std::atomic<std::size_t> granted = 0;
      for (int asked = 0; asked < count; ++asked) {
        pools.ours.pool().acquire_async([left, &granted](Lease lease, const std::exception_ptr&) {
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
      for (auto& done : borrows)
        done = std::async(std::launch::async, [&] { borrow(pools.rivals); });
      return borrows.size();
    });
  }

  void data_sources(int count) {
    const std::string file = folder_.file("pools.toml");
    std::map<std::string, SociPool> rivals;
    std::string name;
    for (std::ofstream toml(file); std::ssize(rivals) < count;) {
      name = fmt::format("source_{}", rivals.size());
      toml << fmt::format("[pools.{}]\nurl = {:?}\nusername = {:?}\npassword = {:?}\n", name,
                          config_.url, config_.username, config_.password);
      rivals.try_emplace(name, 1);
    }
    DataSources ours(file);
    table_.add("DataSources::get and borrow beside std::map, names", count,
               counted([&] { const Lease lease = ours.get(name).acquire(); }),
               counted([&] { borrow(rivals.at(name)); }));
  }

  void start_and_close(int size) {
    table_.add("start, fill and close beside the bare client, connections", size,
               counted([&] { const FullPool pool(config_, size); }), counted([&] {
                 std::vector<RawHandle> connections(size);
                 for (RawHandle& connection : connections) connection = open_bare();
               }));
  }

 private:
  [[nodiscard]] RawHandle open_bare() const {
    if (route_.plugin == "qtsql") {
      auto database = std::make_shared<ListedDatabase>(route_);
      database->open();
      return database;
    }
    RawHandle handle = log_in(route_);
    // SQLite reads nothing of its file before the first statement.
    if (!route_.has_server())
      client_on(route_.plugin, handle.get())->execute("SELECT * FROM sqlite_schema");
    return handle;
  }

  test::Target route_;
  Config config_ = route_.login().as<Config>();
  test::TempDirectory folder_;
  CornerTable table_;
};

}  // namespace

void print_pool_table(const Race& race, const test::Target& route) {
  allow_many_connections(route);
  PoolCorners corners(race, route);
  for (const int size : {1, 100, 1'000}) {
    Pools pools = corners.pools_of(size);
    corners.threads("borrow, connections", size, pools, 1);
    if (size == 1) continue;
    corners.try_acquire(/*all_lent=*/false, pools);
    for (int count = 10; count <= size; count *= 10) {
      corners.hold(fmt::format("one thread holds, of {}", size), count, pools, on_this_thread);
    }
    corners.hold("a new thread returns, leases", size, pools, on_a_new_thread);
    corners.try_acquire(/*all_lent=*/true, pools);
  }
  Pools ten = corners.pools_of(10);
  for (const int count : {1, 100, 1'000}) {
    corners.threads("borrow from 10 connections, threads", count, ten, count);
  }
  for (const int count : {3, 10})
    corners.hold("one thread holds, of 10", count, ten, on_this_thread);
  for (const int count : {1, 100, 1'000}) corners.acquire_async(count, ten);
  for (const int count : {10, 100}) corners.pools_in_turn(count);
  for (const int count : {10, 100}) corners.data_sources(count);
  for (const int size : {1, 10, 100, 1'000}) corners.start_and_close(size);
}

}  // namespace lumapool::bench
