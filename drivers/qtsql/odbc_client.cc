// odbc_client.cc: runs the odbc plugin's session and statements on the connection that QODBC opens.
//
// QODBC drops SQLSTATEs and the fractions of times, and knows nothing of what hangs or crashes each
// ODBC driver, so the pool's own statements go past it.
#include <mutex>

#include "drivers/odbc/statement.h"
#include "drivers/qtsql/libraries_of_qt.h"
#include "drivers/qtsql/native_statement.h"
#include "drivers/qtsql/stock_driver.h"

namespace lumapool::drivers::qtsql {
namespace {

// The handle is gone, and with it the SQLSTATE and the product's name.
Failure open_failure(const QSqlError& error) {
  const std::string message = error.text().toStdString();
  const int code = error.nativeErrorCode().toInt();
  if (error.databaseText().contains(u"[Driver Manager]")) return {LUMAPOOL_ERROR_CONFIG, message};
  const bool refused = classify(Backend::postgres, {}, code, message) == LUMAPOOL_ERROR_LOGIN ||
                       classify(Backend::mysql, {}, code, message) == LUMAPOOL_ERROR_LOGIN;
  return {refused ? LUMAPOOL_ERROR_LOGIN : LUMAPOOL_ERROR_CONNECTION, message, {}, code};
}

// With this option, QODBC's open() asks MariaDB's driver about a type that only version 2 has. The
// driver then never unlocks the connection, so any other thread would wait for it forever.
SQLHDBC open(const StockDriver& driver, Address address) {
  if (!driver.open(address))
    throw OpenFailure(open_failure(driver->lastError()), driver->lastError());
  SQLHDBC handle = pointer_in(driver->handle());
  const QString version_3 = "SQL_ATTR_ODBC_VERSION=SQL_OV_ODBC3";
  if (!address.options.contains(version_3, Qt::CaseInsensitive) ||
      odbc::make_behind(handle) != odbc::Make::mariadb) {
    return handle;
  }
  address.options.remove(version_3, Qt::CaseInsensitive);
  return open(driver, address);
}

enum class Buffered : std::uint8_t { none, scrollable, all };

// The driver is asked, as its keywords may also come from a DSN, a file or its own section.
Buffered buffered_results(const odbc::Link& link) {
  switch (link.make()) {
    case odbc::Make::psqlodbc: {  // Under UseDeclareFetch, a rollback closes its cursors.
      SQLUSMALLINT cursors = SQL_CB_CLOSE;
      SQLGetInfo(link.get(), SQL_CURSOR_ROLLBACK_BEHAVIOR, &cursors, sizeof cursors, nullptr);
      return cursors == SQL_CB_PRESERVE ? Buffered::all : Buffered::none;
    }
    case odbc::Make::mariadb:  // Later versions can be told to stream.
      return link.info(SQL_DRIVER_VER) <= "03.01.0015" ? Buffered::all : Buffered::scrollable;
    case odbc::Make::sqlite:  // Under StepAPI, its cursors are forward-only by default.
      return link.attribute(SQL_ATTR_CURSOR_TYPE) == SQL_CURSOR_STATIC ? Buffered::all
                                                                       : Buffered::scrollable;
    default:
      return Buffered::none;
  }
}

class OdbcClient final : public Client {
 public:
  OdbcClient(QSqlDriver& stock, std::unique_ptr<odbc::Connection> connection)
      : Client(stock, connection->link().backend()), connection_(std::move(connection)) {}

  std::unique_ptr<ClientStatement> prepare(const lumapool_statement_text& text) override {
    return std::make_unique<NativeStatement<odbc::Statement>>(*connection_, text);
  }
  void note_foreign_use() noexcept override { connection_->native_handle(); }
  void begin(lumapool_isolation isolation, bool read_only) override {
    connection_->begin(isolation, read_only);
  }
  void commit() override { connection_->commit(); }
  void rollback() override { connection_->rollback(); }
  lumapool_reset_outcome reset(std::uint32_t borrower_did) override {
    return connection_->reset(borrower_did);
  }
  lumapool_transaction_state transaction_state() override {
    return connection_->transaction_state();
  }
  void set_running(const QSqlResult* result) override {
    const std::scoped_lock lock(running_mutex_);
    running_ = result;
  }
  // QODBC allocates the handle within the call that runs direct SQL, so it is asked for only now.
  void cancel() override {
    connection_->cancel();
    const std::scoped_lock lock(running_mutex_);
    if (running_ == nullptr) return;
    if (SQLHSTMT statement = pointer_in(running_->handle())) SQLCancel(statement);
  }
  [[nodiscard]] bool buffers_rows(bool forward_only) const override {
    return buffered_ == Buffered::all || (buffered_ == Buffered::scrollable && !forward_only);
  }

  [[nodiscard]] bool closes_after_statements() const override {
    return backend() == Backend::sqlite;
  }
  void close() override {
    if (driver().isOpen()) connection_->abandon();
    connection_->link().disconnect();
    Client::close();
  }

  [[nodiscard]] Failure failure_of(const QSqlError& error, const Result& source) const override {
    if (!driver().isOpen()) return {LUMAPOOL_ERROR_CONNECTION, error.text().toStdString()};
    const odbc::Link& link = connection_->link();
    return source ? link.failure(SQL_HANDLE_STMT, pointer_in(source.handle()))
                  : link.failure(SQL_HANDLE_DBC, link.get());
  }

 private:
  std::unique_ptr<odbc::Connection> connection_;
  Buffered buffered_ = buffered_results(connection_->link());
  std::mutex running_mutex_;  // Guards the next.
  const QSqlResult* running_ = nullptr;
};

}  // namespace

std::unique_ptr<Client> open_odbc_client(const StockDriver& driver, Address address,
                                         const lumapool_connect_request& request,
                                         lumapool_connection_info& info, Defaults defaults) {
  use_libodbc_of(*driver);
  std::optional<odbc::Source> source;
  if (defaults == Defaults::pool) {
    set_odbc_string(address, OdbcString(source.emplace(request).connection_string()));
    if (source->login_timeout_seconds() > 0) {
      address.options =
          "SQL_ATTR_LOGIN_TIMEOUT=" + QString::number(source->login_timeout_seconds());
    }
  }
  return std::make_unique<OdbcClient>(
      *driver,
      std::make_unique<odbc::Connection>(
          source ? &*source : nullptr, [&] { return open(driver, address); }, request, info));
}

}  // namespace lumapool::drivers::qtsql
