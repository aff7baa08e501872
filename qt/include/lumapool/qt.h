// qt.h: pooled connections for code that uses QSqlDatabase and QSqlQuery. See docs/qt.md.
#pragma once

#include <QFuture>
#include <QLoggingCategory>
#include <QSqlDatabase>
#include <concepts>
#include <functional>
#include <memory>
#include <source_location>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lumapool/lumapool.h"

namespace lumapool::qt {

/// From now on, a QSqlDatabase that is added with this driver, such as "QPSQL", borrows in open()
/// and returns in close(). Call it in main(), before other threads use Qt SQL. It lasts as long as
/// the QCoreApplication.
///
/// There is a pool for each distinct database, login and set of connect options. It has
/// no cap and keeps no minimum. A second call closes the first's pools. Throws ConfigError if Qt
/// has no plugin for the driver, or a setting is bad.
LUMAPOOL_API void install(const QString& driver);
/// The pools are made from `config`, whose `url` and login must be empty. A `maximum_pool_size` of
/// 10 and a `minimum_idle` of 1 are Config's defaults, and so count as not given.
LUMAPOOL_API void install(const QString& driver, Config config);

/// Asks install() to take `maximum_pool_size` and `minimum_idle` as they are, even 10 and 1.
inline constexpr struct ExactSizes {
} exact_sizes;
LUMAPOOL_API void install(const QString& driver, Config config, ExactSizes);

/// Closes the driver's pools. A QSqlDatabase that is added afterwards has the stock driver. As
/// with install(), no other thread may be adding one. Does nothing if it is not installed.
LUMAPOOL_API void uninstall(const QString& driver);
/// The pools that install() has made so far, for their figures and for metrics. Any thread may ask.
LUMAPOOL_API std::vector<std::shared_ptr<Pool>> installed_pools();

/// Named "lumapool". The pools of install() log to it.
LUMAPOOL_API const QLoggingCategory& log_category();
/// Writes to that category: `config.on_log = lumapool::qt::log`. Each line goes one level down, so
/// a warning is an info message. Safe from any thread.
LUMAPOOL_API void log(LogLevel level, std::string_view line);

/// Asks a Database to be part of the calling thread's pool.transaction, if there is one.
inline constexpr struct JoinTransaction {
} join_transaction;

/// Borrows a connection of a qt+ pool for one scope, on any thread. A QSqlDatabase or QSqlQuery
/// that outlives the scope fails with a QSqlError. It may outlive its pool. Use it on the
/// thread that made it.
class LUMAPOOL_API Database {
  using Place = std::source_location;

 public:
  /// Throws what Pool::acquire throws, and UsageError unless the pool's URL starts with qt+.
  explicit Database(Pool& pool, Place where = Place::current());
  /// In a transaction, the borrow ends with it at the latest, and only the pool may end it.
  /// Outside one it is as above.
  Database(Pool& pool, JoinTransaction, Place where = Place::current());
  /// Takes over a lease, such as one that was acquired with a timeout. Throws UsageError if it is
  /// the one that a transaction has lent to its callback.
  explicit Database(Lease lease, Place where = Place::current());
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  /// Returns the connection. Work that is not committed is rolled back.
  ~Database();

  /// Open, and for the calling thread. It has no connection name.
  [[nodiscard]] QSqlDatabase get() const { return database_; }

 private:
  QSqlDatabase database_;
};

namespace detail {
LUMAPOOL_API void run(Pool& pool, const QFutureInterfaceBase& promise,
                      std::function<void(Lease)> task, std::source_location where);
}  // namespace detail

/// Calls `task` with a borrowed QSqlDatabase on another thread. No thread waits for the connection.
/// The future carries the task's result or exception, or the error of the borrow. Cancelling it
/// ends the wait; a task that has started runs to its end. Safe from any thread.
template <std::invocable<QSqlDatabase&> Task>
auto run(Pool& pool, Task task, std::source_location where = std::source_location::current()) {
  using Result = std::decay_t<std::invoke_result_t<Task&, QSqlDatabase&>>;
  QFutureInterface<Result> promise;
  // Shared, so that the task need not be copyable.
  auto perform = [shared = std::make_shared<Task>(std::move(task)), where](Lease lease) mutable {
    const std::shared_ptr<Task> once = std::move(shared);  // Its captures end with this call.
    const Database scope(std::move(lease), where);
    QSqlDatabase database = scope.get();
    return std::invoke(*once, database);
  };
  auto call = [promise, perform = std::move(perform)](Lease lease) mutable {
    if constexpr (std::is_void_v<Result>) {
      perform(std::move(lease));
    } else {
      promise.reportAndMoveResult(perform(std::move(lease)));
    }
  };
  detail::run(pool, promise, std::move(call), where);
  return promise.future();
}

}  // namespace lumapool::qt
