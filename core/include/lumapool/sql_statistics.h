// sql_statistics.h: what a pool's statements and transactions did. Monitor reads it.
#pragma once

#include <chrono>
#include <cstdint>
#include <source_location>
#include <string>

namespace lumapool {

/// The statements that differ only in their values.
struct StatementStatistics {
  std::uint64_t id = 0;     ///< A hash of the fingerprint.
  std::string fingerprint;  ///< The SQL without literals, with IN lists and VALUES rows folded.
  std::uint64_t calls = 0;  ///< That have ended, with the failed ones.
  std::uint64_t errors = 0;
  std::uint64_t rows = 0;  ///< Read or changed.
  int running = 0;
  std::chrono::duration<double> total_time{};
  std::chrono::nanoseconds max_time{};
  /// Percentiles of all calls, within 12%.
  std::chrono::nanoseconds p50{};
  std::chrono::nanoseconds p95{};
  std::chrono::nanoseconds p99{};
};

/// A statement that passed `slow_statement_threshold`.
struct SlowStatement {
  std::chrono::system_clock::time_point ended{};
  std::chrono::nanoseconds took{};
  std::uint64_t rows = 0;
  std::string fingerprint;
  std::source_location borrowed_at{};
};

/// A failure, with its repeats. Of a server's reply to a statement it has only the SQLSTATE.
struct RecentError {
  std::chrono::system_clock::time_point last_seen{};
  std::uint64_t count = 0;
  std::string message;
  std::string fingerprint;  ///< If a statement failed.
};

}  // namespace lumapool
