// bench.cc: `lumapool bench`. Puts the same load on a full pool of each size.
#include <fmt/format.h>
#include <lumapool/inspect.h>

#include <algorithm>
#include <set>

#include "cli/bench_report.h"
#include "cli/commands.h"
#include "cli/target.h"
#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

// Opens every connection and runs the statement on it, so that neither is measured.
void warm_up(Pool& pool, const std::string& sql) {
  std::vector<Lease> leases(pool.config().maximum_pool_size);
  for (Lease& lease : leases) {
    lease = pool.acquire();
    lease.execute(sql);
    if (inspect::in_transaction(lease)) {
      throw UsageError("the SQL leaves a transaction open; end it with COMMIT");
    }
  }
}

Config for_size(const Config& config, int size) {
  Config sized = with_size(config, size);
  sized.minimum_idle = 0;
  sized.fail_fast = true;  // A server that is full says so, in place of a timeout.
  sized.on_log = [](LogLevel, std::string_view) {};
  return sized;
}

// Grows one pool, so that an in-memory database stays the same one.
void measure_sizes(const Config& config, const std::set<int>& sizes, const Load& load,
                   std::vector<Measurement>& measurements) {
  Pool pool(for_size(config, 1));
  ProgressBar progress;
  for (const int size : sizes) {
    const auto show = [&](double share) {
      progress.show(
          (static_cast<double>(measurements.size()) + share) / static_cast<double>(sizes.size()),
          fmt::format("pool of {}", size));
    };
    show(0);
    pool.reconfigure(for_size(config, size));
    warm_up(pool, load.sql);
    measurements.push_back(measure(pool, load, show));
  }
}

}  // namespace

void bench(const Config& config, const BenchOptions& options) {
  if (options.sizes.empty() || !(options.seconds > 0)) {
    throw UsageError("--sizes and --seconds need numbers above 0");
  }
  const std::set<int> sizes(options.sizes.begin(), options.sizes.end());
  const Load load{.sql = options.sql,
                  .threads = options.threads > 0 ? options.threads : *sizes.rbegin(),
                  .length = std::chrono::duration<double>(options.seconds)};
  fmt::print("{}, {} s for each size, on {}\n", counted(load.threads, "thread"), options.seconds,
             printable(inspect::without_passwords(config.url)));
  flush_output();

  std::vector<Measurement> measurements;
  try {
    measure_sizes(config, sizes, load, measurements);
  } catch (const Error&) {
    if (!measurements.empty()) print_report(measurements, load.threads);
    throw;
  }
  print_report(measurements, load.threads);
}

}  // namespace lumapool::cli
