// query_bulk.cc: times batches against loops, and a million rows against the bare clients.
#include "tests/bench/query_bulk.h"

#include <fmt/format.h>
#include <lumapool/lumapool.h>
#include <malloc.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <tuple>

#include "tests/bench/race.h"

namespace lumapool::bench {
namespace {

constexpr int batch_rows = 100'000;
constexpr int stream_rows = 1'000'000;
constexpr const char* insert_sale_sql = "INSERT INTO sale VALUES (?, ?, ?)";

using Sale = std::tuple<int, std::string, double>;

auto sales(int count) {
  return std::views::iota(0, count) | std::views::transform([](int id) {
           return Sale(id, fmt::format("sale {}", id), id / 4.0);
         });
}

void create_empty_sales(Pool& pool) {
  pool.execute("DROP TABLE IF EXISTS sale");
  pool.execute("CREATE TABLE sale (id INTEGER, name VARCHAR(40), price DOUBLE PRECISION)");
}

double status_mib(const std::string& field) {
  const std::string status = test::read_file("/proc/self/status");
  return std::stod(status.substr(status.find(field) + field.size())) / 1024;
}

// One way to do a job, measured once in each round.
struct Trial {
  std::function<void()> job;
  std::vector<double> rates{};
  double peak_mib = 0;  // The most that the process has grown by.

  void measure(int rows) {
    malloc_trim(0);
    test::write_file("/proc/self/clear_refs", "5");  // Resets the peak to the present size.
    const double before = status_mib("VmRSS:");
    const Clock::time_point start = Clock::now();
    job();
    rates.push_back(rows / std::chrono::duration<double>(Clock::now() - start).count());
    peak_mib = std::max(peak_mib, status_mib("VmHWM:") - before);
  }

  [[nodiscard]] double rate() const { return median(rates); }
  [[nodiscard]] std::string millions_and_memory() const {
    return fmt::format("{:.2f} ({:.1f} MiB)", rate() / 1e6, peak_mib);
  }
};

void print_batch_row(const NativeRoute& route, int rounds) {
  Pool pool({.url = route.url, .maximum_pool_size = 1});
  const auto made = sales(batch_rows);
  const std::vector<Sale> rows(made.begin(), made.end());
  Trial loop{[&] {
    pool.transaction([&](Lease& lease) {
      for (const auto& [id, name, price] : rows) lease.execute(insert_sale_sql, id, name, price);
    });
  }};
  Trial batch{[&] { pool.execute_batch(insert_sale_sql, rows); }};
  for (int round = 0; round < rounds; ++round) {
    for (Trial* trial : {&loop, &batch}) {
      create_empty_sales(pool);
      trial->measure(batch_rows);
      if (pool.query_value<int>("SELECT count(*) FROM sale") != batch_rows) {
        throw std::runtime_error(route.plugin + " has lost rows");
      }
    }
  }
  const double goal = route.plugin == "sqlite" ? 0 : 5;  // SQLite has no round trips to save.
  print_row({route.plugin, fmt::format("{:.0f}", loop.rate() / 1e3),
             fmt::format("{:.0f}", batch.rate() / 1e3),
             ratio_cell(batch.rate(), loop.rate(), goal)});
}

Totals read_sales(Pool& pool) {
  Totals totals;
  for (const Row& row : pool.query(select_sales_sql)) {
    totals.add(row.get<std::int64_t>(0), row.get<std::string_view>(1), row.get<double>(2));
  }
  return totals;
}

// Returns the check of what a reader makes of them.
auto store_sales(Pool& pool, const NativeRoute& route) {
  create_empty_sales(pool);
  pool.execute_batch(insert_sale_sql, sales(stream_rows));
  Totals expected;
  for (const auto& [id, name, price] : sales(stream_rows)) expected.add(id, name, price);
  return [expected, &route](const Totals& totals) {
    if (totals != expected) throw std::runtime_error(route.plugin + ": the totals are wrong");
  };
}

void print_stream_row(const NativeRoute& route, int rounds) {
  Pool pool({.url = route.url, .maximum_pool_size = 1});
  const auto check = store_sales(pool, route);
  const std::unique_ptr<BareReader> bare = route.open_bare();
  check(bare->read_sales(false));  // Warms the database's caches.
  Trial ours{[&] { check(read_sales(pool)); }};
  Trial streamed{[&] { check(bare->read_sales(false)); }};
  Trial buffered{[&] { check(bare->read_sales(true)); }};
  for (int round = 0; round < rounds; ++round) {
    for (Trial* trial : {&ours, &streamed, &buffered}) trial->measure(stream_rows);
  }
  print_row({route.plugin, ours.millions_and_memory(), streamed.millions_and_memory(),
             buffered.millions_and_memory(),
             ratio_cell(ours.rate(), std::max(streamed.rate(), buffered.rate()), 0.8)});
}

}  // namespace

void print_batch_table(const std::vector<NativeRoute>& routes, int rounds) {
  if (routes.empty()) return;
  print_head("Inserting 100,000 rows: thousands a second",
             {"plugin", "a loop in one transaction", "execute_batch", "over the loop"});
  for (const NativeRoute& route : routes) print_batch_row(route, rounds);
}

void print_stream_table(const std::vector<NativeRoute>& routes, int rounds) {
  if (routes.empty()) return;
  print_head("Reading a million rows: millions a second (peak growth in memory)",
             {"plugin", "lumapool", "bare client, row by row", "bare client, buffered if it can",
              "over the faster"});
  for (const NativeRoute& route : routes) print_stream_row(route, rounds);
}

void print_buffering_table(const std::vector<NativeRoute>& routes, int rounds) {
  print_head("Reading a million rows", {"driver", "millions a second (peak growth in memory)"});
  for (const NativeRoute& route : routes) {
    Pool pool({.url = route.url, .maximum_pool_size = 1});
    const auto check = store_sales(pool, route);
    Trial reading{[&] { check(read_sales(pool)); }};
    for (int round = 0; round < rounds; ++round) reading.measure(stream_rows);
    print_row({route.plugin, reading.millions_and_memory()});
  }
}

}  // namespace lumapool::bench
