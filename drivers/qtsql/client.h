// client.h: what the pool does on an open Qt driver. This is the way for any driver; the four that
// come with Qt on Linux each refine it, where Qt alone would change a value or hide a fact.
#pragma once

#include <QSqlDriver>
#include <QSqlError>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "drivers/common/failure.h"
#include "drivers/common/session.h"
#include "drivers/qtsql/address.h"
#include "drivers/qtsql/result.h"
#include "drivers/qtsql/stock_driver.h"

namespace lumapool::drivers::qtsql {

using Values = std::span<const lumapool_value>;

// A failed open, with the error as Qt gave it.
struct OpenFailure : Failure {
  OpenFailure(const Failure& failure, QSqlError given)
      : Failure(failure), error(std::move(given)) {}
  QSqlError error;
};

// driver.h has the contracts.
class ClientStatement {
 public:
  ClientStatement() = default;
  ClientStatement(const ClientStatement&) = delete;
  ClientStatement& operator=(const ClientStatement&) = delete;
  virtual ~ClientStatement() = default;

  virtual void execute(Values parameters, lumapool_fetch_mode mode, lumapool_result& result) = 0;
  virtual const lumapool_value* fetch() = 0;
  virtual bool next_result(lumapool_result& /*result*/) { return false; }
  virtual void close_result() = 0;
  virtual std::int64_t execute_batch(Values parameters, std::size_t rows);
};

class Client {
 public:
  Client(QSqlDriver& driver, Backend backend) : driver_(&driver), backend_(backend) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  [[nodiscard]] QSqlDriver& driver() const { return *driver_; }
  [[nodiscard]] Backend backend() const { return backend_; }

  // Applies the pool's settings, and fills `info`.
  virtual void set_up(const lumapool_connect_request& request, lumapool_connection_info& info,
                      Defaults defaults);
  virtual std::unique_ptr<ClientStatement> prepare(const lumapool_statement_text& text);
  // Comes before each statement, as a QSqlQuery may have had the connection since the last.
  virtual void make_ready() {}
  // A QSqlQuery or a raw handle's user has had the connection, or is about to.
  virtual void note_foreign_use() noexcept {}
  virtual void begin(lumapool_isolation isolation, bool read_only);
  virtual void commit();
  virtual void rollback();
  virtual lumapool_reset_outcome reset(std::uint32_t borrower_did);
  virtual lumapool_transaction_state transaction_state() { return LUMAPOOL_TRANSACTION_UNKNOWN; }
  virtual void cancel() {}
  // link.h has the contracts of these four.
  [[nodiscard]] virtual bool buffers_rows(bool /*forward_only*/) const { return false; }
  [[nodiscard]] virtual bool can_heed_cancel() const { return false; }
  virtual void heed_cancel(bool /*on*/) {}
  virtual void set_running(const QSqlResult* /*result*/) {}
  // Whether close() would fail while a result has rows to come.
  [[nodiscard]] virtual bool closes_after_statements() const { return false; }
  virtual void close() { driver_->close(); }

  // `source` is the result that reported the error, or empty if the driver did.
  [[nodiscard]] virtual Failure failure_of(const QSqlError& error, const Result& source) const;
  // Throws the result's error, if it has one or its last call has `failed`.
  void check(const Result& result, bool failed = false) const;
  // Runs SQL with no parameters, and returns its first row as text.
  std::vector<std::string> run(const std::string& sql) const;  // NOLINT(modernize-use-nodiscard)

 protected:
  Session& session() { return *session_; }

 private:
  // For validation_sql.
  [[nodiscard]] std::string product() const;

  QSqlDriver* driver_;
  Backend backend_;
  std::optional<Session> session_;  // Unless the backend is unknown.
  std::string product_;
};

// What the driver named `driver` reaches, where the name tells.
Backend backend_of(const QString& driver);

std::unique_ptr<Client> psql_client(QSqlDriver& driver);
std::unique_ptr<Client> mysql_client(QSqlDriver& driver, const Address& address);
std::unique_ptr<Client> sqlite_client(QSqlDriver& driver);
// This one opens the driver too, and comes set up.
std::unique_ptr<Client> open_odbc_client(const StockDriver& driver, Address address,
                                         const lumapool_connect_request& request,
                                         lumapool_connection_info& info, Defaults defaults);

}  // namespace lumapool::drivers::qtsql
