// transaction.h: the options of Pool::transaction.
#pragma once

#include <chrono>
#include <cstdint>

namespace lumapool {

enum class Isolation : std::uint8_t {
  server_default,
  read_uncommitted,
  read_committed,
  repeatable_read,
  serializable,
};

/// What a transaction does when its thread is already inside one on the same pool.
enum class Propagation : std::uint8_t {
  join,         ///< Becomes part of it. A failure dooms the whole.
  savepoint,    ///< Becomes part of it, but a failure undoes only the inner work.
  independent,  ///< Commits or rolls back by itself, on a second connection.
};

/// An inner transaction that is part of an outer one takes the outer one's options. It is a
/// UsageError for it to name another isolation.
struct TransactionOptions {
  Propagation propagation = Propagation::join;
  Isolation isolation = Isolation::server_default;
  bool read_only = false;
  /// Limits each attempt, from BEGIN to COMMIT. Zero is no limit.
  std::chrono::milliseconds timeout{0};
  /// How often to run the function again after a RetryableError.
  int retries = 0;
  /// Runs read-only on a healthy replica among the pool's URLs, or else on the primary.
  bool replica = false;
};

}  // namespace lumapool
