// borrow.cc: `./dev bench borrow`: the speed, fairness and memory of borrow + return.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tests/bench/borrow_memory.h"
#include "tests/bench/full_pool.h"
#include "tests/bench/peers/peers.h"
#include "tests/bench/race.h"

namespace lumapool::bench {
namespace {

using namespace std::chrono_literals;

constexpr const char* ours = "lumapool";
constexpr const char* hikari = "HikariCP";

bool runs(const Race& race, const std::string& name) {
  return std::ranges::count(race.entrants, name, &Entrant::name) > 0;
}

void print_speed_table(const Race& race, const Database& database) {
  std::vector<std::string> columns{"threads / pool"};
  for (const Entrant& entrant : race.entrants) columns.push_back(entrant.name);
  columns.insert(columns.end(), {"over the best peer", "over HikariCP"});
  print_head(
      fmt::format("Borrow + return: millions of cycles a second, median of {} rounds", race.rounds),
      columns);

  for (const auto& [threads, size] : race.rows) {
    std::map<std::string, double> scores = race.run(database, Workload::borrow, {threads, size});
    std::vector<std::string> cells{fmt::format("{} / {}", threads, size)};
    double best_peer = 0;
    for (const Entrant& entrant : race.entrants) {
      cells.push_back(fmt::format("{:.1f}", scores[entrant.name] / 1e6));
      if (entrant.name != ours) best_peer = std::max(best_peer, scores[entrant.name]);
    }
    cells.push_back(ratio_cell(scores[ours], best_peer, 2));
    cells.push_back(ratio_cell(scores[ours], scores[hikari], threads <= size ? 5 : 0));
    print_row(cells);
  }
}

Waits our_waits(const Database& database, int size, Load load, std::chrono::milliseconds hold) {
  FullPool full(database.url(), size);
  Waits waits(load.threads);
  repeat(load, [&](int thread, std::int64_t) {
    const Clock::time_point start = Clock::now();
    const Lease lease = full.pool().acquire();
    waits[thread].push_back(Clock::now() - start);
    std::this_thread::sleep_for(hold);
  });
  return waits;
}

void print_fairness_row(const std::string& name, const Waits& waits) {
  std::vector<std::chrono::duration<double, std::milli>> all;
  for (const auto& of_thread : waits) all.insert(all.end(), of_thread.begin(), of_thread.end());
  std::ranges::sort(all);
  const auto p99 = all.at(all.size() * 99 / 100);

  const double mean = static_cast<double>(all.size()) / static_cast<double>(waits.size());
  double furthest = 0;
  for (const auto& of_thread : waits) {
    furthest = std::max(furthest, std::abs(static_cast<double>(of_thread.size()) / mean - 1));
  }
  const char* verdict = p99 < 25ms && furthest <= 0.25 ? "met" : "MISSED";
  print_row({name, std::to_string(all.size()), fmt::format("{:.1f} ms", p99.count()),
             fmt::format("{:.1f} ms", all.back().count()), fmt::format("{:.0f}%", 100 * furthest),
             name == ours ? verdict : ""});
}

void print_fairness_table(const Race& race, const Database& database) {
  print_head("Fairness: 16 threads on 2 connections, each held 1 ms, for 5 s",
             {"", "borrows", "99th-percentile wait", "longest wait",
              "furthest thread from the mean number of borrows", "goal: 25 ms and 25%"});
  const Load load{16, 5s};
  if (runs(race, ours)) print_fairness_row(ours, our_waits(database, 2, load, 1ms));
  if (runs(race, hikari)) print_fairness_row(hikari, hikari_waits(database, 2, load, 1ms));
}

std::unique_ptr<Contender> open_ours(const Database& database, int size) {
  return std::make_unique<InProcess<FullPool>>(database.url(), size);
}

void run(int argc, char** argv) {
  Race race{.entrants = {{ours, open_ours},
                         {hikari, open_hikari},
                         {"SOCI", open_soci},
                         {"libzdb", open_zdb},
                         {"POCO", open_poco}},
            .rows = {{1, 10}, {2, 10}, {8, 32}, {16, 4}, {64, 8}},
            .tables = {"speed", "fairness", "memory"}};
  race.read_options(argc, argv);
  const Database database;
  print_machine();
  for (const std::string& table : race.tables) {
    if (table == "speed") print_speed_table(race, database);
    if (table == "fairness") print_fairness_table(race, database);
    if (table == "memory" && runs(race, ours)) print_memory_table(database);
  }
}

}  // namespace
}  // namespace lumapool::bench

int main(int argc, char** argv) {
  return lumapool::bench::exit_code_of([&] { lumapool::bench::run(argc, argv); });
}
