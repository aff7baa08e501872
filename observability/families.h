// families.h: turns pools' snapshots into Prometheus metrics. Pure.
#pragma once

#include <span>
#include <vector>

#include "lumapool/metrics.h"
#include "observability/reading.h"

namespace lumapool::metrics::detail {

std::vector<prometheus::MetricFamily> to_families(std::span<const Reading> pools,
                                                  const Options& options);

}  // namespace lumapool::metrics::detail
