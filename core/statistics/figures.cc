#include "core/statistics/figures.h"

#include <algorithm>
#include <bit>

namespace lumapool::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr int least_bits = 8;

// A duration's bucket is its highest bit and the two below it.
std::size_t bucket_of(Duration length) {
  const auto value =
      static_cast<std::uint64_t>(std::max<Duration::rep>(length.count(), 1 << least_bits));
  const std::size_t top = std::bit_width(value) - 1;
  return std::min(4 * (top - least_bits) + (value >> (top - 2) & 3U), Figures::bucket_count - 1);
}

// The value that is the same share away from both of the bucket's ends.
Duration middle_of(std::size_t bucket) {
  const auto step = static_cast<double>(std::uint64_t{1} << (bucket / 4 + least_bits - 2));
  const double low = step * static_cast<double>(4 + bucket % 4);
  return Duration(static_cast<Duration::rep>(2 / (1 / low + 1 / (low + step))));
}

}  // namespace

void Figures::add_call(Duration took, bool failed) noexcept {
  Duration longest = longest_.load(relaxed);
  while (took > longest && !longest_.compare_exchange_weak(longest, took, relaxed)) {
  }
  nanoseconds_.fetch_add(static_cast<double>(took.count()), relaxed);
  calls_[bucket_of(took)].fetch_add(1, relaxed);
  if (failed) errors_.fetch_add(1, relaxed);
}

StatementStatistics Figures::read() const {
  StatementStatistics result{.id = id_,
                             .fingerprint = fingerprint_,
                             .errors = errors_.load(relaxed),
                             .rows = rows_.load(relaxed)};
  std::array<std::uint64_t, bucket_count> up_to{};
  for (std::size_t i = 0; i < bucket_count; ++i) up_to[i] = result.calls += calls_[i].load(relaxed);
  result.total_time = std::chrono::duration<double, std::nano>(nanoseconds());
  result.max_time = longest_.load(relaxed);

  const auto percentile = [&](std::uint64_t percent) {
    const std::uint64_t rank = (result.calls * percent + 99) / 100;
    if (rank == result.calls) return result.max_time;
    const auto bucket = std::ranges::lower_bound(up_to, rank) - up_to.begin();
    return std::min(middle_of(bucket), result.max_time);
  };
  result.p50 = percentile(50);
  result.p95 = percentile(95);
  result.p99 = percentile(99);
  return result;
}

}  // namespace lumapool::detail
