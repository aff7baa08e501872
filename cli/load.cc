// load.cc: the callers' loop, and the clock that stops it.
#include "cli/load.h"

#include <future>
#include <stop_token>
#include <thread>
#include <vector>

#include "cli/latencies.h"

namespace lumapool::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Tally {
  Latencies latencies{};
  std::int64_t conflicts = 0;
};

// A wait that has begun is seen through, or the longest would go uncounted.
Tally call_until_stopped(Pool& pool, const std::string& sql, const std::stop_source& stop,
                         const std::stop_source& abort) {
  Tally tally;
  try {
    do {
      const Clock::time_point start = Clock::now();
      try {
        pool.acquire(abort.get_token()).execute(sql);
        tally.latencies.add(Seconds(Clock::now() - start).count());
      } catch (const RetryableError&) {
        ++tally.conflicts;
      }
    } while (!stop.stop_requested());
  } catch (const CancelledError&) {  // NOLINT(bugprone-empty-catch): another caller has the cause.
  } catch (...) {
    stop.request_stop();
    abort.request_stop();
    throw;
  }
  return tally;
}

// Ends the callers on every path, before their futures wait for them.
struct Stopper {
  ~Stopper() { source.request_stop(); }
  std::stop_source source;
};

}  // namespace

Measurement measure(Pool& pool, const Load& load, const std::function<void(double)>& progress) {
  const std::stop_source abort;
  std::vector<std::future<Tally>> callers;
  const Clock::time_point start = Clock::now();
  {
    const Stopper stop;
    while (std::ssize(callers) < load.threads) {
      callers.push_back(std::async(std::launch::async, call_until_stopped, std::ref(pool),
                                   std::cref(load.sql), stop.source, std::cref(abort)));
    }
    for (Seconds past{}; past < load.length && !abort.stop_requested();
         past = Clock::now() - start) {
      progress(past / load.length);
      std::this_thread::sleep_for(std::min(load.length - past, Seconds(0.05)));
    }
  }
  Tally total;
  for (std::future<Tally>& caller : callers) {
    const Tally tally = caller.get();
    total.latencies.add(tally.latencies);
    total.conflicts += tally.conflicts;
  }
  return {.size = pool.config().maximum_pool_size,
          .per_second =
              static_cast<double>(total.latencies.count()) / Seconds(Clock::now() - start).count(),
          .median = total.latencies.percentile(0.5),
          .p99 = total.latencies.percentile(0.99),
          .conflicts = total.conflicts};
}

}  // namespace lumapool::cli
