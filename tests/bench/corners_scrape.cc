// corners_scrape.cc: a scrape of pools on one route, beside prometheus-cpp serving the same series.
#include <lumapool/metrics.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <deque>
#include <regex>
#include <sstream>

#include "tests/bench/corners.h"
#include "tests/bench/corners_sql.h"
#include "tests/bench/full_pool.h"
#include "tests/bench/page.h"

namespace lumapool::bench {
namespace {

std::size_t series_at(int port) { return count_of("\nlumapool_", page_at(port, "/metrics")); }

// Each line becomes a gauge that never changes, so the rival has nothing to gather.
std::shared_ptr<prometheus::Registry> registry_like(const std::string& page) {
  const std::regex label(R"re((\w+)="((?:[^"\\]|\\.)*)")re");
  auto registry = std::make_shared<prometheus::Registry>();
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("lumapool_")) continue;
    prometheus::Labels labels;
    for (std::sregex_iterator found(line.begin(), line.end(), label), end; found != end; ++found) {
      labels.emplace(found->str(1), found->str(2));
    }
    prometheus::BuildGauge()
        .Name(line.substr(0, line.find_first_of("{ ")))
        .Register(*registry)
        .Add(labels)
        .Set(std::stod(line.substr(line.rfind(' '))));
  }
  return registry;
}

}  // namespace

void print_scrape_table(const Race& race, const test::Target& route) {
  CornerTable table(race, route.name + ", a scrape beside prometheus-cpp's server", "peer");
  metrics::Server ours(":0");
  std::deque<FullPool> pools;
  for (const int count : {1, 10, 100}) {
    while (std::ssize(pools) < count) {
      Pool& pool = pools.emplace_back(route.login().as<Config>(), 2).pool();
      ours.watch(pool);
      for (const std::string& sql : numbered("SELECT 1 AS column_{}", 100)) pool.execute(sql);
    }
    const auto registry = registry_like(page_at(ours.port(), "/metrics"));
    prometheus::Exposer rival("127.0.0.1:0");
    rival.RegisterCollectable(registry);
    table.add(
        "a scrape, pools", count, [&] { return series_at(ours.port()); },
        [&] { return series_at(rival.GetListeningPorts().front()); });
  }
}

}  // namespace lumapool::bench
