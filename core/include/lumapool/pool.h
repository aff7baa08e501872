// pool.h: the connection pool.
#pragma once

#include <chrono>
#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <stop_token>
#include <type_traits>

#include "lumapool/config.h"
#include "lumapool/lease.h"
#include "lumapool/stats.h"
#include "lumapool/transaction.h"

namespace lumapool {

namespace detail {
class Engine;
class Replicas;
}  // namespace detail

/// Any std::chrono duration, as a time to wait. A huge one means for ever.
struct Timeout {
  template <typename Rep, typename Period>
  Timeout(std::chrono::duration<Rep, Period> duration) {  // NOLINT(google-explicit-constructor)
    using Wide = std::chrono::duration<long double>;
    if (duration <= duration.zero()) return;
    length = Wide(duration) < Wide(std::chrono::nanoseconds::max())
                 ? std::chrono::duration_cast<std::chrono::nanoseconds>(duration)
                 : std::chrono::nanoseconds::max();
  }
  std::chrono::nanoseconds length{0};
};

/// Gets the lease, or an empty one and the error that acquire() would have thrown.
using AcquireCallback = std::function<void(Lease, std::exception_ptr)>;

/// Lends connections. Every member may be called from any thread at any time. In a forked child,
/// borrowing, reading and changing the parent's pool throw PoolClosedError, and close() does
/// nothing.
///
/// Its verbs (see verbs.h) borrow for one statement, or join the calling thread's transaction().
/// Outside a transaction they refuse, with UsageError, a statement that the return would undo.
class LUMAPOOL_API Pool : public detail::Verbs<Pool> {
  using Place = std::source_location;

 public:
  /// Opens the first connection, unless `lazy` is set. Throws ConfigError or ConnectionError.
  explicit Pool(Config config);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  /// Calls close(). Leases may outlive it.
  ~Pool();

  /// Borrows a connection, waiting up to `connection_timeout`. It never joins a transaction.
  /// Throws TimeoutError or PoolClosedError, OverloadError past `max_waiters`, and with `fail_fast`
  /// a failed connect's error.
  [[nodiscard]] Lease acquire(Place where = Place::current()) { return Lease(borrow(where)); }
  /// As above, waiting up to `timeout`.
  [[nodiscard]] Lease acquire(Timeout timeout, Place where = Place::current());
  /// As above, and throws CancelledError once `stop` is stopped.
  [[nodiscard]] Lease acquire(const std::stop_token& stop, Place where = Place::current());
  [[nodiscard]] Lease acquire(Timeout timeout, const std::stop_token& stop,
                              Place where = Place::current());

  /// Gives nothing rather than wait for another borrower, or for a server that is down. It does
  /// wait, up to `validation_timeout`, for a validation or a connect. Throws PoolClosedError.
  [[nodiscard]] std::optional<Lease> try_acquire(Place where = Place::current());

  /// Borrows without parking a thread. `done` runs exactly once, on one of the pool's threads;
  /// what it throws is logged. Throws UsageError if `done` is empty.
  void acquire_async(AcquireCallback done, const std::stop_token& stop = {},
                     Place where = Place::current());

  /// Streams a result. Outside a transaction the rows hold a connection until they are gone;
  /// inside one they end with it. Throws as the other verbs do.
  template <typename... Args>
  [[nodiscard]] Rows query(Sql sql, const Args&... args) {
    return open({sql, detail::ArgumentList<Args...>(args...).view()});
  }

  /// Calls `body`, with a Lease& if it takes one, and returns its result. Commits if it returns,
  /// and rolls back and rethrows if it throws. Also throws what a verb does, RolledBackError if a
  /// swallowed failure ruled out the commit, and CommitUnknownError if the connection was lost
  /// during it. The transaction belongs to the thread: verbs on other threads do not join it, and
  /// no event loop may run inside `body`.
  template <typename Body>
  auto transaction(Body&& body, Place where = Place::current()) {
    return transaction(TransactionOptions{}, body, where);
  }
  /// As above. With `retries`, `body` may run more than once.
  template <typename Body>
  auto transaction(const TransactionOptions& options, Body&& body, Place where = Place::current()) {
    const auto call = [&](Lease& lease) {
      if constexpr (std::invocable<Body&, Lease&>) {
        return body(lease);
      } else {
        return body();
      }
    };
    using Result = std::invoke_result_t<decltype(call), Lease&>;
    if constexpr (std::is_void_v<Result>) {
      run_transaction(options, call, where);
    } else {
      std::optional<Result> result;
      run_transaction(options, [&](Lease& lease) { result.emplace(call(lease)); }, where);
      return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): set, or it threw.
    }
  }

  /// The counts at this moment. Touches no connection, and works after close().
  [[nodiscard]] Stats stats() const;
  /// The settings in force.
  [[nodiscard]] Config config() const;

  /// Changes the settings of the running pool; `pool_name` and `on_log` stay. If the way to
  /// connect changes, connections are replaced as by soft_evict(). Throws ConfigError or
  /// PoolClosedError, and then nothing changes.
  void reconfigure(Config config);
  /// Closes idle connections now, and borrowed ones when they come back.
  void soft_evict();
  /// Lends and opens nothing until resume(). Borrowers wait, no longer than their timeout.
  void suspend();
  /// Ends a suspend(), however many there were.
  void resume();

  /// Fails waiters with PoolClosedError and closes idle connections, for up to 2 s. It does not
  /// wait for borrowers: their connections work until they are returned. It may be repeated.
  void close() noexcept;

 private:
  friend class Monitor;
  friend class Verbs<Pool>;
  friend struct detail::Access;
  struct Started {};
  Pool(Started, std::shared_ptr<detail::Engine> engine);

  detail::Entry* borrow(Place where);
  std::int64_t run(const detail::Call& call);
  std::int64_t run_batch(Sql sql, detail::BatchSource source);
  Rows open(const detail::Call& call);
  void run_transaction(const TransactionOptions& options, detail::FunctionRef<void(Lease&)> body,
                       Place where);

  std::shared_ptr<detail::Engine> engine_;
  std::shared_ptr<detail::Replicas> replicas_;
};

}  // namespace lumapool
