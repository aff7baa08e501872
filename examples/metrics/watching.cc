// watching.cc: three ways to watch a pool.
#include <lumapool/lumapool.h>
#include <lumapool/metrics.h>
#include <prometheus/exposer.h>

#include <algorithm>
#include <iostream>

int main() {
  lumapool::Pool pool({.url = "sqlite::memory:", .pool_name = "shop"});

  lumapool::metrics::Server server("127.0.0.1:0");  // 0 takes a free port; the usual one is 9464.
  server.watch(pool);
  std::cout << "http://127.0.0.1:" << server.port() << "/\n";

  prometheus::Exposer exposer("127.0.0.1:0");
  const auto collector = std::make_shared<lumapool::metrics::Collector>(
      lumapool::metrics::Options{.names = lumapool::metrics::Names::hikaricp});
  collector->watch(pool);
  exposer.RegisterCollectable(collector);

  const lumapool::Monitor monitor(pool);
  pool.execute("SELECT 6 * 7");
  const lumapool::Snapshot now = monitor.snapshot().value();
  for (const lumapool::StatementStatistics& statement : now.statements) {
    std::cout << statement.fingerprint << ": " << statement.calls << '\n';  // SELECT ? * ?: 1
  }

  const bool collected = std::ranges::any_of(collector->Collect(), [](const auto& family) {
    return family.name == "hikaricp_connection_usage_millis" &&
           family.metric.at(0).histogram.sample_count == 1;
  });
  return collected && now.statements.at(0).fingerprint == "SELECT ? * ?" ? 0 : 1;
}
