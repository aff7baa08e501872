// write_load.h: threads that insert numbered rows through a pool, trying each number once.
#pragma once

#include <lumapool/lumapool.h>

#include <chrono>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tests/support/target.h"

namespace lumapool::test {

class WriteLoad {
 public:
  using Clock = std::chrono::steady_clock;

  struct Write {
    int writer = 0;
    int serial = 0;
    bool acknowledged = false;
    Clock::time_point began{};
    Clock::time_point ended{};
  };

  /// Odd writers use transactions, and even ones autocommit.
  WriteLoad(Backend backend, const Config& config, int threads);

  [[nodiscard]] Pool& pool() { return pool_; }
  /// When every writer had a write acknowledged that ended after `time`, if they all have.
  [[nodiscard]] std::optional<Clock::time_point> all_wrote_after(Clock::time_point time) const;
  /// Ends the writers, and gives all that they tried.
  std::vector<Write> stop();

 private:
  void write_until(const std::stop_token& stop, int writer);

  Pool pool_;
  std::string insert_;
  mutable std::mutex mutex_;
  std::vector<Write> writes_;
  std::vector<std::jthread> writers_;
};

}  // namespace lumapool::test
