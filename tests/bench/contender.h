// contender.h: a pool under measurement, and the loop that measures one in this process.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <latch>
#include <memory>
#include <thread>
#include <vector>

#include "tests/bench/database.h"

namespace lumapool::bench {

using Clock = std::chrono::steady_clock;

enum class Workload : std::uint8_t {
  borrow,  ///< Borrow and return.
  select,  ///< Borrow, run SELECT stock FROM item WHERE id = ?, check the answer, and return.
};

struct Load {
  int threads;
  std::chrono::milliseconds length;
};

/// A pool that is full from its construction on.
class Contender {
 public:
  virtual ~Contender() = default;
  virtual double cycles_per_second(Workload workload, Load load) = 0;
};

/// Calls `cycle(thread, count)` over and over on each thread, and returns the calls a second.
/// Each thread first calls `get_ready`, if there is one, untimed.
template <typename Cycle>
double repeat(Load load, const Cycle& cycle, const std::function<void()>& get_ready = {}) {
  struct alignas(128) {  // A cache line that nothing else writes to.
    std::atomic<bool> raised{false};
  } stop;
  std::latch ready(load.threads);
  std::latch go(1);
  std::vector<std::future<std::int64_t>> counts;
  counts.reserve(load.threads);
  for (int thread = 0; thread < load.threads; ++thread) {
    counts.push_back(std::async(std::launch::async, [&, thread] {
      if (get_ready) get_ready();
      ready.count_down();
      go.wait();
      std::int64_t count = 0;
      while (!stop.raised.load(std::memory_order_relaxed)) cycle(thread, count++);
      return count;
    }));
  }
  ready.wait();
  const Clock::time_point start = Clock::now();
  go.count_down();
  std::this_thread::sleep_for(load.length);
  stop.raised = true;
  std::int64_t total = 0;
  for (auto& count : counts) total += count.get();
  return static_cast<double>(total) / std::chrono::duration<double>(Clock::now() - start).count();
}

/// A contender in this process. `Pool` has `void borrow()` and `int select_stock(int id)`, which
/// each borrow and return. They are called directly, so the loop adds no virtual call.
template <typename Pool>
class InProcess final : public Contender {
 public:
  template <typename... Args>
  explicit InProcess(const Args&... args) : pool_(args...) {}

  double cycles_per_second(Workload workload, Load load) override {
    if (workload == Workload::borrow) {
      return repeat(load, [this](int, std::int64_t) { pool_.borrow(); });
    }
    return repeat(load, [this](int, std::int64_t count) {
      const auto id = static_cast<int>(count % Database::item_count);
      Database::check_stock(id, pool_.select_stock(id));
    });
  }

 private:
  Pool pool_;
};

}  // namespace lumapool::bench
