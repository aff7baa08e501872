// figures.h: the running figures of one fingerprint. Any thread adds to them, without a lock.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "core/platform/clock.h"
#include "lumapool/sql_statistics.h"

namespace lumapool::detail {

class Figures {
 public:
  // `head_start` is weight that it did not earn; see StatementTable.
  Figures(std::uint64_t id, std::string fingerprint, double head_start)
      : id_(id), fingerprint_(std::move(fingerprint)), head_start_(head_start) {}

  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

  void add_call(Duration took, bool failed) noexcept;
  void add_rows(std::uint64_t rows) noexcept { rows_.fetch_add(rows, std::memory_order_relaxed); }

  [[nodiscard]] double nanoseconds() const { return nanoseconds_.load(std::memory_order_relaxed); }
  [[nodiscard]] double weight() const { return head_start_ + nanoseconds(); }
  [[nodiscard]] StatementStatistics read() const;

  // Once it has left the table, those who still hold it ask for a new one.
  void drop() noexcept { dropped_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool is_dropped() const noexcept {
    return dropped_.load(std::memory_order_relaxed);
  }

  // Four for each doubling, from 256 ns to over an hour.
  static constexpr std::size_t bucket_count = 4 * 34;

 private:
  const std::uint64_t id_;
  const std::string fingerprint_;
  const double head_start_;
  std::atomic<bool> dropped_{false};

  std::atomic<double> nanoseconds_{0};
  std::atomic<Duration> longest_{};
  std::atomic<std::uint64_t> rows_{0};
  std::atomic<std::uint64_t> errors_{0};
  std::array<std::atomic<std::uint64_t>, bucket_count> calls_{};
};

}  // namespace lumapool::detail
