// latencies.h: percentiles of any number of times, to within 2%, in fixed memory.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace lumapool::cli {

class Latencies {
 public:
  void add(double seconds) {
    const double bucket = std::log2(std::max(seconds / shortest, 1.0)) * buckets_per_doubling;
    ++counts_[std::min(static_cast<std::size_t>(bucket), counts_.size() - 1)];
  }
  void add(const Latencies& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
  }

  [[nodiscard]] std::int64_t count() const { return std::reduce(counts_.begin(), counts_.end()); }
  // The seconds that this share of the times did not exceed.
  [[nodiscard]] double percentile(double share) const {
    auto left = static_cast<std::int64_t>(std::ceil(share * static_cast<double>(count())));
    std::size_t bucket = 0;
    while ((left -= counts_[bucket]) > 0) ++bucket;
    return shortest * std::exp2((static_cast<double>(bucket) + 0.5) / buckets_per_doubling);
  }

 private:
  static constexpr double shortest = 1e-7;
  static constexpr int buckets_per_doubling = 20;
  std::array<std::int64_t, 36 * buckets_per_doubling> counts_{};  // Up to two hours.
};

}  // namespace lumapool::cli
