// link.h: a qtsql connection's native handle, through which liblumapool-qt lends out Qt's driver.
// It is private to the two, which are built and installed together.
#pragma once

#include <QSqlDriver>
#include <QSqlError>
#include <memory>

#include "drivers/common/backend.h"
#include "drivers/common/failure.h"
#include "drivers/common/session.h"
#include "drivers/qtsql/address.h"
#include "drivers/qtsql/result.h"

namespace lumapool::drivers::qtsql {

// What liblumapool-qt keeps on a connection between borrows. It is destroyed after the driver has
// been closed.
class Tenant {
 public:
  Tenant() = default;
  Tenant(const Tenant&) = delete;
  Tenant& operator=(const Tenant&) = delete;
  virtual ~Tenant() = default;

  // Closes the results that a borrower left open, before a rollback and again after it. May block.
  virtual void close_results() = 0;
  // A reset is about to drop the server's prepared statements.
  virtual void forget_statements() = 0;
};

// For whoever holds the connection's lease.
class Link {
 public:
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  [[nodiscard]] virtual QSqlDriver& driver() const = 0;
  [[nodiscard]] virtual const Address& address() const = 0;
  [[nodiscard]] virtual Backend backend() const = 0;
  [[nodiscard]] virtual Defaults defaults() const = 0;
  // QODBC over MariaDB or MySQL, where MariaDB's ODBC driver has several ways to hang.
  [[nodiscard]] bool is_odbc_to_mysql() const {
    return backend() == Backend::mysql && address().driver == u"QODBC";
  }
  virtual lumapool_transaction_state transaction_state() noexcept = 0;
  // `source` is the result that reported the error, or empty if the driver did.
  [[nodiscard]] virtual Failure failure_of(const QSqlError& error, const Result& source) const = 0;
  // A QSqlQuery has run, so what the pool's own statements learnt of the session may be stale.
  virtual void note_foreign_use() noexcept = 0;

  // Whether QODBC has every row of such a result once it has run, so that no fetch can wait.
  [[nodiscard]] virtual bool buffers_rows(bool forward_only) const = 0;
  // Whether heed_cancel() makes the pool's cancel end a call promptly, though it has no socket.
  [[nodiscard]] virtual bool can_heed_cancel() const = 0;
  // On for one call, and then off. It displaces what a raw handle's user has hooked into SQLite.
  virtual void heed_cancel(bool on) = 0;
  // Names the result whose call the pool's cancel is to stop on QODBC, or null. During the call,
  // the result may get its first statement handle, but no other.
  virtual void set_running(const QSqlResult* result) = 0;

  // The driver lives in no thread. attach() pulls it into the calling one, and says if it did.
  virtual bool attach() = 0;
  virtual void detach() = 0;
  // Reads and drops what a forward-only query has left on the wire.
  virtual void read_rest() noexcept = 0;
  // Closes the driver now, so that the lease is only good to be discarded.
  virtual void close() noexcept = 0;

  std::unique_ptr<Tenant> tenant;

 protected:
  Link() = default;
  ~Link() = default;
};

// Keeps the driver in the calling thread for one call.
class Visit {
 public:
  Visit() = default;
  explicit Visit(Link& link) : attached_(link.attach() ? &link : nullptr) {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    if (attached_ != nullptr) attached_->detach();
  }

 private:
  Link* attached_ = nullptr;
};

}  // namespace lumapool::drivers::qtsql
