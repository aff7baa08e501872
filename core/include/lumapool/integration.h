// integration.h: for libraries that run SQL through a lease's raw handle, as lumapool::qt does.
// By telling the pool what they run, they can take the handle with leaves_state_unchanged and
// still get cleaning when it is needed. Each call throws UsageError on an empty lease.
// Those that take a lease belong to the thread that is using it; the rest are safe from any.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <stop_token>
#include <string_view>

#include "lumapool/detail/function_ref.h"
#include "lumapool/driver.h"
#include "lumapool/pool.h"

namespace lumapool::detail {
class Relay;
}  // namespace lumapool::detail

namespace lumapool::integration {

/// What the pool's lexer makes of some SQL.
struct SqlTraits {
  bool is_preparable = false;  ///< One query or DML statement, which is worth keeping prepared.
  bool is_script = false;
  bool is_ddl = false;
  bool changes_state = false;
  bool may_change_state = false;  ///< Also if it certainly does.
};
/// SQL that the lexer refuses counts as a script that may change state.
LUMAPOOL_API SqlTraits traits_of(Lease& lease, std::string_view sql);
/// The setting, as it was when the lease's connection was opened.
LUMAPOOL_API int statement_cache_size(const Lease& lease);

/// For a lease that runs verbs too: reads their open result out of the way, and throws what a verb
/// would if the lease's transaction rules `sql` out.
LUMAPOOL_API void admit(Lease& lease, std::string_view sql);

/// Call it just before `sql` runs, for the pool's statistics. statement_ran() must follow.
LUMAPOOL_API void statement_starts(Lease& lease, std::string_view sql);

/// Call it when `sql` has run, with the kind of its error if it failed. Transactions begun and
/// ended through the client library are told as "BEGIN", "COMMIT" and "ROLLBACK". Never blocks.
LUMAPOOL_API void statement_ran(Lease& lease, std::string_view sql,
                                std::optional<lumapool_error_kind> error = std::nullopt,
                                std::int64_t rows_changed = 0, std::string_view sqlstate = {});

/// Adds the rows that were read from a result of `sql` to the pool's statistics.
LUMAPOOL_API void rows_read(Lease& lease, std::string_view sql, std::uint64_t count);

/// Has the driver's rollback called on a worker after the return, to close what was left open.
LUMAPOOL_API void leave_unfinished(Lease& lease);

/// Runs the validation query, so that is_lost() is up to date where the pool has no socket. Past
/// `validation_timeout` it drops the connection, which may put it out of reach.
LUMAPOOL_API void validate(Lease& lease);
/// Whether the pool has the socket, and finds it open with nothing to read. Sends nothing.
LUMAPOOL_API bool is_quiet(const Lease& lease);
/// Whether the server has sent what nobody has read. Sends nothing.
LUMAPOOL_API bool has_unread_input(const Lease& lease);
/// Whether the server has hung up, or a connection error was met. Sends nothing.
LUMAPOOL_API bool is_lost(const Lease& lease);
/// Whether another connection would differ from this one: a transaction is open, or state changed.
LUMAPOOL_API bool holds_state(const Lease& lease);
/// Whether a transaction is open, as far as the pool was told. True if it is out of reach.
LUMAPOOL_API bool in_transaction(const Lease& lease);

/// Whether the lease came to this process through a fork.
LUMAPOOL_API bool is_inherited(const Lease& lease);
/// False if it did, or a worker was left behind in a call. The handle must then be left alone.
LUMAPOOL_API bool is_within_reach(const Lease& lease);

/// Whether `statement_timeout` or a transaction's timeout applies.
LUMAPOOL_API bool has_time_limit(const Lease& lease);
/// Whether the pool can end a call that is blocked on this connection.
LUMAPOOL_API bool can_interrupt(const Lease& lease);
/// Makes a call on the handle under the verbs' time limits, and in view of the watch for a frozen
/// primary. `spent` adds up the calls of one statement. False if the limit passed and the
/// connection was dropped, or if it is out of reach and nothing was called. Calls may not nest.
LUMAPOOL_API bool run_in_time(Lease& lease, detail::FunctionRef<void()> call,
                              std::chrono::nanoseconds& spent);
/// The same where the pool cannot interrupt. The worker may be left behind, so `call` must own all
/// that it touches, except the connection.
LUMAPOOL_API bool run_in_time_on_worker(Lease& lease, std::function<void()> call);
LUMAPOOL_API bool run_in_time_on_worker(Lease& lease, std::function<void()> call,
                                        std::chrono::nanoseconds& spent);

/// Whether it is the lease that a transaction has lent to its callback.
LUMAPOOL_API bool belongs_to_transaction(const Lease& lease);
/// The lease of the calling thread's innermost pool.transaction, or null.
LUMAPOOL_API Lease* current_transaction(Pool& pool);
/// Has `action`, which must not throw, called just before that transaction commits or rolls back.
LUMAPOOL_API void before_transaction_ends(Pool& pool, std::function<void()> action);

/// Borrows from the pool that lent a lease, though the Pool object may have gone since.
class LUMAPOOL_API Lender {
 public:
  /// Throws UsageError if the lease is a transaction's or a callback's.
  explicit Lender(const Lease& lease);
  /// As Pool::acquire.
  [[nodiscard]] Lease acquire(std::source_location where) const;

 private:
  std::shared_ptr<detail::Engine> engine_;
};

/// Has the callbacks of asynchronous borrows run on another library's threads. Thread-safe.
class LUMAPOOL_API CallbackThreads {
 public:
  /// Has a job run on another thread. It is called under locks, so it must do no more than that.
  using Start = std::function<void(std::function<void()>)>;

  CallbackThreads();
  /// While there is no `start`, as at first, callbacks run on their pool's own threads. Borrows
  /// that wait keep `start` alive, so call use(nullptr) before what it refers to goes.
  void use(Start start);
  /// As Pool::acquire_async.
  void acquire_async(Pool& pool, AcquireCallback done, const std::stop_token& stop,
                     std::source_location where) const;

 private:
  std::shared_ptr<detail::Relay> relay_;
};

/// A pool on a driver that is part of the program, whatever the URL's scheme. Throws as Pool's
/// constructor does.
LUMAPOOL_API std::unique_ptr<Pool> open_pool(Config config, const lumapool_driver& driver);

/// Writes a line to the pool's log.
LUMAPOOL_API void log(Pool& pool, LogLevel level, std::string_view line);

}  // namespace lumapool::integration
