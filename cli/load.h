// load.h: has many threads run one statement through a pool, and times them.
#pragma once

#include <lumapool/pool.h>

#include <chrono>
#include <functional>
#include <string>

namespace lumapool::cli {

struct Load {
  std::string sql;
  int threads = 1;
  std::chrono::duration<double> length{};
};

struct Measurement {
  int size = 0;
  double per_second = 0;
  // In seconds, from asking for a connection to the statement's end.
  double median = 0;
  double p99 = 0;
  std::int64_t conflicts = 0;  // Deadlocks and the like, which are not timed.
};

// Tells `progress` the share that is done. Throws the first error that is no RetryableError.
Measurement measure(Pool& pool, const Load& load, const std::function<void(double)>& progress);

}  // namespace lumapool::cli
