// bank.h: the demo's work: threads that read accounts and move money between them.
#pragma once

#include <lumapool/lumapool.h>

#include <chrono>
#include <cstdint>
#include <string>

namespace demo {

struct Work {
  std::int64_t reads = 0;
  std::int64_t transfers = 0;
};

/// Owns a new table with a random name, and touches no other.
class Bank {
 public:
  explicit Bank(lumapool::Pool& pool);
  Bank(const Bank&) = delete;
  Bank& operator=(const Bank&) = delete;
  ~Bank();

  Work serve(int threads, std::chrono::milliseconds length);
  /// Throws if money appeared or vanished, or if a transfer was lost or made twice.
  void audit(const Work& work);

 private:
  Work serve_until(std::chrono::steady_clock::time_point end, unsigned seed);
  void transfer(int from, int to, int amount);

  lumapool::Pool& pool_;
  std::string table_;
};

}  // namespace demo
