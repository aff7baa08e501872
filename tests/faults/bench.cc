// bench.cc: measures each scenario through every plugin and through HikariCP, and prints a table.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <future>
#include <span>

#include "tests/bench/race.h"
#include "tests/faults/scenarios.h"
#include "tests/support/odbc_files.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* hikari_class_path =
    "/usr/share/java/HikariCP.jar:/usr/share/java/postgresql.jar:"
    "/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar";

constexpr std::chrono::milliseconds slow_connect{150};

struct Cell {
  std::string text;
  bool meets_goal;
};

struct Row {
  std::string fault;
  std::string goal;
  bool mostly_waits;  // Its cells run beside others. The rest have the machine to themselves.
  std::function<Cell(const Contestant&)> measure;
};

bool is_peer(const Contestant& contestant) { return !contestant.url_prefix.empty(); }

std::string show(Duration length) {
  const double seconds = std::chrono::duration<double>(length).count();
  return seconds < 1 ? fmt::format("{:.0f} ms", seconds * 1000) : fmt::format("{:.2f} s", seconds);
}

Cell under(Duration goal, Duration took) { return {show(took), took < goal}; }

Cell kill_cell(const Contestant& pool) {
  const int failures = failures_after_kill(pool, 10ms);
  return {fmt::format("{} fail", failures), failures <= (pool.route.has_socket ? 0 : 1)};
}

Cell close_cell(const Contestant& pool) {
  const auto [took, status] = close_when_frozen(pool);
  return {fmt::format("{}, code {}", show(took), status), took < 2500ms && status == 0};
}

// HikariCP needs most of a minute for one freeze, so it gets only one.
Cell freeze_cell(const Contestant& pool, int size, int freezes) {
  if (is_peer(pool) && size > 10) return {"not run", false};
  const auto recoveries =
      recoveries_after_freezes(pool, {.size = size}, is_peer(pool) ? 1 : freezes, 1s);
  return under(1350ms, std::ranges::max(recoveries));
}

// The peer is measured first, and sets the goal.
Cell burst_cell(const Contestant& pool) {
  static Duration peer_took = Duration::max();
  std::array bursts{burst(pool, slow_connect), burst(pool, slow_connect),
                    burst(pool, slow_connect)};
  const int connections = std::ranges::max(bursts, {}, &Burst::connections).connections;
  std::ranges::sort(bursts, {}, &Burst::took);
  const Duration took = bursts[1].took;
  if (is_peer(pool)) peer_took = took;
  return {fmt::format("{}, {} connections", show(took), connections),
          took <= peer_took && connections <= 10};
}

Cell transaction_cell(const Contestant& pool) {
  const auto [own_row_kept, next_row_kept] = leave_transaction_open(pool);
  if (own_row_kept) return {"the open one is committed", false};
  return {next_row_kept ? "committed" : "lost", next_row_kept};
}

Cell state_cell(const Contestant& pool) {
  const std::vector<std::string> leaks = leaked_state(pool);
  if (leaks.empty()) return {"none leaks", true};
  return {fmt::format("leaks: {}", fmt::join(leaks, ", ")), false};
}

std::vector<Row> rows() {
  return {
      {"Server kills all idle connections; 20 queries follow, 10 ms later",
       "0 fail; 1 without a socket", false, kill_cell},
      {"Server down 3 s; from its return to the first success", "under 250 ms", true,
       [](auto& pool) { return under(250ms, recovery_after_outage(pool, 3s)); }},
      {"The same, down 12 s", "under 250 ms", true,
       [](auto& pool) { return under(250ms, recovery_after_outage(pool, 12s)); }},
      {"Network frozen; borrow with a 1 s timeout", "under 1.05 s", true,
       [](auto& pool) { return under(1050ms, borrow_when_frozen(pool).took); }},
      {"Network frozen; close, then process exit", "under 2.5 s, code 0", true, close_cell},
      {"Idle connections frozen for 1 s, new ones work; first success, worst of 20 freezes",
       "under 1.35 s", true, [](auto& pool) { return freeze_cell(pool, 10, 20); }},
      {"The same on a pool of 50, worst of 2", "under 1.35 s", true,
       [](auto& pool) { return freeze_cell(pool, 50, 2); }},
      {"Network freezes during a query with a 1 s timeout", "under 1.10 s", true,
       [](auto& pool) { return under(1100ms, query_when_frozen(pool).took); }},
      {"Cold start, 150 ms a connect; time to 10 connections", "under 750 ms", false,
       [](auto& pool) { return under(750ms, cold_start(pool, slow_connect)); }},
      {"Burst of 50 short requests on a pool of 5 to 50; median of 3",
       "as fast as HikariCP, at most 10 connections", false, burst_cell},
      {"A borrower leaves BEGIN open; the next one's INSERT", "committed", false, transaction_cell},
      {"A borrower leaves a role, a search path or database, a temporary table, a lock",
       "none leaks", false, state_cell},
  };
}

Cell measure(const Row& row, const Contestant& contestant) {
  try {
    return row.measure(contestant);
  } catch (const Hang&) {
    return {"hangs", false};
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}, {}: {}\n", row.fault, contestant.route.name, error.what());
    return {"error", false};
  }
}

Contestant compile_hikari(const TempDirectory& classes) {
  run({.arguments = {"javac", "-cp", hikari_class_path, "-d", classes.path(),
                     "tests/faults/HikariSubject.java"}});
  const std::string class_path = fmt::format("{}:{}", hikari_class_path, classes.path().string());
  return {target("postgres"), {"java", "-cp", class_path, "HikariSubject"}, "jdbc:"};
}

using Table = std::vector<std::vector<std::shared_future<Cell>>>;

// Cells that run side by side start apart, so that one's set-up is seldom in another's figure.
Table measure_all(const std::vector<Row>& all, const std::vector<Contestant>& contestants) {
  Table table(all.size());
  for (const bool side_by_side : {false, true}) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].mostly_waits != side_by_side) continue;
      fmt::print(stderr, "measuring: {}\n", all[i].fault);
      for (const Contestant& contestant : contestants) {
        table[i].emplace_back(std::async(std::launch::async, measure, all[i], contestant));
        table[i].back().wait_for(side_by_side ? 1300ms : 24h);
      }
    }
  }
  return table;
}

}  // namespace
}  // namespace lumapool::test

int main(int argc, char** argv) {
  using namespace lumapool::test;
  use_private_odbc_files();
  std::vector<Row> chosen = rows();
  if (argc > 1)
    std::erase_if(chosen,
                  [&](const Row& row) { return row.fault.find(argv[1]) == std::string::npos; });
  if (argc > 2 || chosen.empty()) {
    fmt::print(stderr, "usage: ./dev bench faults [TEXT]\nTEXT picks the rows that hold it.\n");
    return 2;
  }

  const TempDirectory classes;
  std::vector<Contestant> contestants{compile_hikari(classes)};
  std::vector<std::string> columns{"Fault", "Goal", "HikariCP"};
  for (const Target& route : targets(&Target::has_server)) {
    contestants.push_back({route});
    columns.push_back(route.name);
  }
  const Table table = measure_all(chosen, contestants);

  lumapool::bench::print_machine();
  lumapool::bench::print_head("Faults, with default settings and 10 open connections", columns);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    std::vector<std::string> cells{chosen[i].fault, chosen[i].goal, table[i].front().get().text};
    for (const auto& cell : std::span(table[i]).subspan(1)) {
      cells.push_back(cell.get().text + (cell.get().meets_goal ? " (met)" : " (**missed**)"));
    }
    lumapool::bench::print_row(cells);
  }
}
