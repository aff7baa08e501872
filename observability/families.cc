#include "observability/families.h"

namespace lumapool::metrics::detail {

std::vector<prometheus::MetricFamily> to_families(std::span<const Snapshot> pools,
                                                  const Options& /*options*/) {
  using enum prometheus::MetricType;
  prometheus::MetricFamily connections{"lumapool_connections", "Connections by state.", Gauge, {}};
  prometheus::MetricFamily borrows{"lumapool_borrows_total", "Successful borrows.", Counter, {}};
  prometheus::MetricFamily timeouts{
      "lumapool_timeouts_total", "Borrows that timed out.", Counter, {}};
  for (const Snapshot& pool : pools) {
    const auto add = [&](prometheus::MetricFamily& family) -> prometheus::ClientMetric& {
      family.metric.emplace_back().label = {{"pool", pool.pool_name}};
      return family.metric.back();
    };
    for (const auto& [state, count] :
         {std::pair{"idle", pool.stats.idle}, std::pair{"active", pool.stats.active}}) {
      add(connections).gauge.value = count;
      connections.metric.back().label.push_back({"state", state});
    }
    add(borrows).counter.value = static_cast<double>(pool.stats.acquired);
    add(timeouts).counter.value = static_cast<double>(pool.stats.timeouts);
  }
  return {connections, borrows, timeouts};
}

}  // namespace lumapool::metrics::detail
