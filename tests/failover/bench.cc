// bench.cc: `./dev bench failover`. The time from a standby's promotion until writes resume.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <QCoreApplication>
#include <algorithm>
#include <list>
#include <map>

#include "tests/bench/race.h"
#include "tests/failover/cluster.h"
#include "tests/failover/write_load.h"
#include "tests/support/eventually.h"
#include "tests/support/proxy.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using Clock = WriteLoad::Clock;
using Times = std::map<std::string, std::vector<double>>;  // Milliseconds, by route.

constexpr double goal_milliseconds = 500;
// Long enough for the pool's back-off to have reached its limit.
constexpr auto outage = 1500ms;

void await_writes(const WriteLoad& load, Clock::time_point after) {
  if (!eventually([&] { return load.all_wrote_after(after).has_value(); })) {
    throw std::runtime_error("writes did not resume");
  }
}

void play(Backend backend, const std::string& failure, Times& times) {
  const Cluster cluster(backend, 1);
  Proxy network(cluster[0].port());
  const bool freezes = failure == "freeze";
  std::list<WriteLoad> loads;
  for (const Target& route : cluster.routes()) {
    Config config =
        config_for(route, {freezes ? network.port() : cluster[0].port(), cluster[1].port()});
    config.on_log = [](LogLevel, std::string_view) {};
    if (freezes) config.statement_timeout = 1s;
    await_writes(loads.emplace_back(backend, config, 4), Clock::now());
  }

  if (freezes) network.freeze();
  if (failure == "crash") cluster[0].crash();
  if (failure == "read-only") cluster.make_primary_read_only();
  std::this_thread::sleep_for(outage);
  const Clock::time_point outage_end = Clock::now();
  cluster.promote(1);
  const Clock::time_point promoted = Clock::now();

  for (WriteLoad& load : loads) {
    await_writes(load, outage_end);
    const std::chrono::duration<double, std::milli> took =
        *load.all_wrote_after(outage_end) - promoted;
    times[load.pool().config().pool_name].push_back(std::max(took.count(), 0.0));
  }
  network.cut();
}

void print_table(const std::vector<std::string>& failures, int rounds) {
  std::map<std::string, Times> results;
  for (const std::string& failure : failures) {
    for (int round = 0; round < rounds; ++round) {
      play(Backend::postgres, failure, results[failure]);
      play(Backend::mariadb, failure, results[failure]);
    }
  }
  std::vector<std::string> columns{"Route"};
  columns.insert(columns.end(), failures.begin(), failures.end());
  bench::print_machine();
  bench::print_head("From the promotion until all 4 writers have written: median / worst", columns);
  for (const Target& route : targets(&Target::has_server)) {
    std::vector<std::string> cells{route.name};
    for (const std::string& failure : failures) {
      const std::vector<double>& times = results[failure][route.name];
      const double worst = std::ranges::max(times);
      cells.push_back(fmt::format("{:.0f} / {:.0f} ms: 0.5 s {}", bench::median(times), worst,
                                  worst <= goal_milliseconds ? "met" : "MISSED"));
    }
    bench::print_row(cells);
  }
}

}  // namespace
}  // namespace lumapool::test

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  std::vector<std::string> failures{"crash", "freeze", "read-only"};
  int rounds = 3;
  CLI::App options("Times failover on real clusters.");
  options.add_option("--failures", failures)->check(CLI::IsMember(failures));
  options.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(options, argc, argv);
  return lumapool::bench::exit_code_of([&] { lumapool::test::print_table(failures, rounds); });
}
