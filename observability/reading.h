// reading.h: all that is shown of one pool.
#pragma once

#include <cstdint>

#include "lumapool/monitor.h"

namespace lumapool::metrics::detail {

// Snapshot itself cannot grow, as released programs hold it by value.
struct Reading : Snapshot {
  std::uint64_t dropped_fingerprints = 0;
};

}  // namespace lumapool::metrics::detail
