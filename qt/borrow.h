// borrow.h: one borrowed connection under a QSqlDatabase. It tells the pool what runs on it.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "drivers/qtsql/client.h"
#include "lumapool/integration.h"
#include "qt/gate.h"
#include "qt/statement_store.h"

namespace lumapool::qt {

// False for an in-memory or temporary database, and for a URI, which may be either.
bool is_sqlite_file(const drivers::qtsql::Address& address);

class Borrow {
 public:
  // These throw UsageError unless the connection is the qtsql plugin's.
  explicit Borrow(Lease&& own) : own_(std::move(own)), lease_(&own_), link_(link_of(own_)) {}
  explicit Borrow(Lease& of_transaction) : lease_(&of_transaction), link_(link_of(*lease_)) {}
  Borrow(const Borrow&) = delete;
  Borrow& operator=(const Borrow&) = delete;
  // Never waits for the server, unless the lease is a transaction's.
  ~Borrow();

  static Link* link_of(Lease& lease);

  [[nodiscard]] Lease& lease() const { return *lease_; }
  [[nodiscard]] Link& link() const { return *link_; }
  [[nodiscard]] QSqlDriver& driver() const { return link_->driver(); }
  [[nodiscard]] Gate& gate() { return gate_; }
  [[nodiscard]] const Gate& gate() const { return gate_; }
  // Which of Qt's drivers it is. QODBC is `other`, whatever it reaches.
  [[nodiscard]] Backend driver_kind() const { return driver_kind_; }
  [[nodiscard]] bool is_joined() const { return lease_ != &own_; }
  // Whether the pool has set the time zone of a QPSQL or QMYSQL session.
  [[nodiscard]] bool has_utc_session() const;

  // Whether the connection is known to be dead. May ask a server whose socket the pool lacks.
  bool is_lost();
  // Whether the application could not tell another connection from this one.
  [[nodiscard]] bool is_replaceable() const;
  // Whether a timeout has dropped it, and it would be replaceable but for a transaction.
  [[nodiscard]] bool has_timed_out_unchanged() const;
  [[nodiscard]] bool has_changed_state() const { return changed_state_; }
  void make_irreplaceable() { irreplaceable_ = true; }
  // Has the connection closed with the borrow, on the same thread, and not lent again.
  void close_at_end() { closes_at_end_ = true; }
  // The application is about to have a raw handle that reaches the connection.
  void lend_handle();
  // Keeps the driver in the thread of `owner`, where its notifications arrive, for good.
  void listen(QObject& owner);

  // For a call on a result. The known drivers have no use for a thread but for notifications, and
  // then stay in it.
  [[nodiscard]] Visit visit_if_needed() const {
    const bool is_known = driver_kind_ != Backend::other || link_->address().driver == u"QODBC";
    return is_known ? Visit() : Visit(*link_);
  }

  // Call it before a result talks to the server or reads from it, other than to run a statement.
  void make_way() {
    if (is_joined() && (driver_kind_ == Backend::postgres || driver_kind_ == Backend::mysql))
      set_verbs_rows_aside();
  }

  // The SQL in a form that is safe to give to the stock driver.
  [[nodiscard]] QString sendable(const QString& sql) const;
  // Call it before each statement. Throws UsageError for one that would spoil a transaction's
  // lease.
  void choose_thread_for(std::string_view sql);
  // Whether the next row of such a result can only be waited for on a worker.
  [[nodiscard]] bool reads_on_worker(bool forward_only) const {
    return driver_kind_ == Backend::other && gate_.needs_worker() &&
           (has_lent_handle_ || !link_->buffers_rows(forward_only));
  }

  // Makes a call of `source` on a worker, where the pool's cancel can find it.
  template <typename Call>
  bool pass_on_worker(const Result& source, Call call, Spent& spent) {
    return gate_.pass_on_worker(
        [link = link_, running = state_of(source).q_ptr, call = std::move(call)] {
          link->set_running(running);
          const auto stop = qScopeGuard([link] { link->set_running(nullptr); });
          return call();
        },
        spent);
  }

  // Before and after each statement. `source` is empty for a call on the driver.
  void statement_starts(std::string_view sql);
  integration::SqlTraits statement_ran(std::string_view sql, const QSqlError* error,
                                       const Result& source);
  // After the last row or result, with the error if there was one.
  void reading_ended(const QSqlError& error, const Result& source);
  // Whether a kept statement would do here what a new one would.
  [[nodiscard]] bool can_reuse_statements() const;
  // Call it before each prepare, and keep the result until the statement has started.
  Result load_latest_schema(std::string_view sql, Spent& spent);

  StatementStore& store();
  void put_away(Statement statement, Waiting waiting, Spent& spent);

 private:
  void set_verbs_rows_aside();
  void beware_of_script(std::string_view sql);
  [[nodiscard]] bool holds_its_data() const;
  void note_error(std::string_view sql, const QSqlError& error, const Result& source);

  Lease own_;
  Lease* lease_;
  Link* link_;
  Gate gate_{*lease_};
  Backend driver_kind_ = drivers::qtsql::backend_of(link_->address().driver);
  bool irreplaceable_ = false;
  bool has_lent_handle_ = false;
  bool closes_at_end_ = false;
  bool listens_ = false;
  // QODBC's transaction() turns autocommit off, and a COMMIT sent as SQL does not turn it on.
  bool autocommit_is_off_ = false;
  bool changed_state_ = false;
  bool may_have_changed_state_ = false;
  bool has_latest_schema_ = false;
  const ResultState* latest_ = nullptr;  // Of the statement that ran last.
  std::optional<std::chrono::steady_clock::time_point> last_used_;
};

}  // namespace lumapool::qt
