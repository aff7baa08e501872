// meter.h: times one connection's statements and transactions, while the pool keeps statistics.
// One thread writes to it at a time, and any may read it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <source_location>
#include <string_view>

#include "core/sql/lexer/analysis.h"
#include "core/statistics/histogram.h"
#include "core/statistics/statistics.h"

namespace lumapool::detail {

class Meter {
 public:
  struct Activity {
    std::uint64_t connection;  // 0 until it has joined the pool.
    std::uint64_t statement;   // 0 if none is running.
    TimePoint since;
  };

  explicit Meter(std::shared_ptr<Statistics> statistics);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  // What is still under way has been lost with the connection.
  ~Meter();

  // `borrowed_at` must outlive the meter.
  void join_pool(std::uint64_t connection, const std::atomic<std::source_location>& borrowed_at);
  [[nodiscard]] bool is_on() const noexcept { return statistics_->is_on(); }

  // Only while it is on. `kept` stays with the text, which then is not read again.
  const std::shared_ptr<Figures>& figures_of(std::string_view sql, Dialect dialect,
                                             std::shared_ptr<Figures>& kept);
  void start(const std::shared_ptr<Figures>& figures);
  void count_cache(bool hit) noexcept { add_alone(hit ? cache_hits_ : cache_misses_, 1); }
  // For rows that were read after their statement had ended.
  void add_rows(Figures& figures, std::uint64_t rows) noexcept;

  // These do nothing unless a statement has started.
  void count_rows(std::int64_t rows) noexcept { rows_so_far_ += rows > 0 ? rows : 0; }
  void finish() noexcept {
    if (is_running_) record(false);
  }
  void fail(lumapool_error_kind kind, std::string_view sqlstate) noexcept;

  // A second begin, or an end without one, does nothing.
  void begin_transaction() noexcept;
  void end_transaction(bool committed) noexcept;

  void add_to(SqlTotals& totals) const noexcept;
  [[nodiscard]] Activity activity() const noexcept;

 private:
  void record(bool failed) noexcept;

  std::shared_ptr<Statistics> statistics_;
  const std::atomic<std::source_location>* borrowed_at_ = nullptr;
  // By id. SQL with literals is a new text each time, and would else take the pool-wide lock.
  std::array<std::shared_ptr<Figures>, 16> recent_;

  std::shared_ptr<Figures> latest_;
  bool is_running_ = false;
  std::source_location place_;
  std::uint64_t rows_so_far_ = 0;
  TimePoint transaction_began_ = never;

  std::atomic<std::uint64_t> connection_{0};
  std::atomic<std::uint64_t> running_id_{0};
  std::atomic<TimePoint> started_{};

  LiveHistogram statement_time_;
  LiveHistogram transaction_time_;
  std::atomic<std::uint64_t> errors_{0};
  std::atomic<std::uint64_t> rows_{0};
  std::atomic<std::uint64_t> cache_hits_{0};
  std::atomic<std::uint64_t> cache_misses_{0};
  std::atomic<std::uint64_t> commits_{0};
  std::atomic<std::uint64_t> rollbacks_{0};
};

}  // namespace lumapool::detail
