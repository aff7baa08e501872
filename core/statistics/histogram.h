// histogram.h: counts durations while another thread may read.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/platform/clock.h"
#include "lumapool/monitor.h"

namespace lumapool::detail {

// For a counter with one writer at a time, which needs no locked instruction. A reader that
// acquires the new value also sees what the writer counted before it.
template <typename T>
void add_alone(std::atomic<T>& counter, std::type_identity_t<T> amount) noexcept {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_release);
}

class LiveHistogram {
 public:
  // With one writer at a time.
  void record_alone(Duration length) noexcept {
    add_alone(bucket(length), 1);
    add_alone(nanoseconds_, static_cast<double>(length.count()));
  }
  void record(Duration length) noexcept {
    bucket(length).fetch_add(1, std::memory_order_relaxed);
    nanoseconds_.fetch_add(static_cast<double>(length.count()), std::memory_order_relaxed);
  }

  void add_to(Histogram& total) const noexcept {
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      total.counts[i] += counts_[i].load(std::memory_order_relaxed);
    }
    total.sum +=
        std::chrono::duration<double, std::nano>(nanoseconds_.load(std::memory_order_relaxed));
  }

 private:
  std::atomic<std::uint64_t>& bucket(Duration length) noexcept {
    std::size_t index = 0;
    while (index < Histogram::bounds.size() && length.count() > Histogram::bounds[index]) ++index;
    return counts_[index];
  }

  std::array<std::atomic<std::uint64_t>, Histogram::bounds.size() + 1> counts_{};
  std::atomic<double> nanoseconds_{0};
};

}  // namespace lumapool::detail
