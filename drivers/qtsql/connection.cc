// connection.cc: opens a Qt driver, and brings it to the calling thread for each call.
#include "drivers/qtsql/connection.h"

#include <utility>

#include "drivers/qtsql/application.h"
#include "drivers/qtsql/libraries_of_qt.h"

namespace lumapool::drivers::qtsql {
namespace {

std::unique_ptr<Client> client_for(QSqlDriver& driver, const Address& address) {
  switch (backend_of(address.driver)) {
    case Backend::postgres:
      return psql_client(driver);
    case Backend::mysql:
      return mysql_client(driver, address);
    case Backend::sqlite:
      return sqlite_client(driver);
    default:
      return std::make_unique<Client>(driver, Backend::other);
  }
}

}  // namespace

Connection::Connection(Address address, Defaults defaults, const lumapool_connect_request& request,
                       lumapool_connection_info& info)
    : address_(std::move(address)), defaults_(defaults) {
  const ApplicationInUse application;
  driver_.emplace(address_.driver);
  application.wait_first();
  if (address_.driver == u"QODBC") {
    client_ = open_odbc_client(*driver_, address_, request, info, defaults);
  } else {
    open(request);
    client_ = client_for(**driver_, address_);
    client_->set_up(request, info, defaults);
  }
  info.traits |= LUMAPOOL_HANDLE_IS_WATCHED;
  detach();
}

void Connection::open(const lumapool_connect_request& request) {
  const Backend backend = backend_of(address_.driver);
  if (backend == Backend::sqlite && defaults_ == Defaults::pool) {
    auto* shared = static_cast<SqliteDatabase*>(request.shared);
    (shared != nullptr ? *shared : own_database_.emplace()).resolve(address_);
  }
  if (backend == Backend::mysql) use_libmysql_of(**driver_);
  if (driver_->open(address_)) return;
  const QSqlError error = (*driver_)->lastError();
  throw OpenFailure(Client(**driver_, backend).failure_of(error, {}), error);
}

Connection::~Connection() {
  close();
  tenant.reset();
}

void Connection::close() noexcept {
  if (std::exchange(closed_, true)) return;
  const Visit visit(*this);
  if (tenant && client_->closes_after_statements()) tenant->close_results();
  client_->close();
}

void Connection::read_rest() noexcept {
  try {
    client().make_ready();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the next statement meets it too.
  }
}

bool Connection::attach() { return qtsql::attach(**driver_); }

void Connection::detach() { qtsql::detach(**driver_); }

void Connection::check_open() const {
  if (closed_) throw Failure(LUMAPOOL_ERROR_CONNECTION, "Qt's driver has been closed");
}

Client& Connection::client() {
  check_open();
  return *client_;
}

lumapool_transaction_state Connection::transaction_state() noexcept {
  return closed_ ? LUMAPOOL_TRANSACTION_NONE : client_->transaction_state();
}

void Connection::begin(lumapool_isolation isolation, bool read_only) {
  const Visit visit = visit_if_needed();
  client().begin(isolation, read_only);
}

void Connection::commit() {
  const Visit visit = visit_if_needed();
  client().commit();
}

void Connection::rollback() {
  const Visit visit(*this);
  if (tenant) tenant->close_results();
  client().rollback();
  if (tenant) tenant->close_results();
}

lumapool_reset_outcome Connection::reset(std::uint32_t borrower_did) {
  const Visit visit(*this);
  if (tenant && (backend() == Backend::mysql || (borrower_did & LUMAPOOL_TOOK_HANDLE) != 0)) {
    tenant->forget_statements();
  }
  return client().reset(borrower_did);
}

void Connection::inventory(lumapool_inventory_sink sink, void* context) {
  for (const DriverPlugin& plugin : driver_plugins()) {
    const QString scheme = "qt+" + plugin.name.mid(1).toLower() + u':';
    sink(context, "Qt driver", qUtf8Printable(plugin.name), qUtf8Printable(scheme));
  }
}

Statement::~Statement() {
  const Visit visit = connection_->visit_if_needed();
  statement_.reset();
}

void Statement::execute(Values parameters, lumapool_fetch_mode mode, lumapool_result& result) {
  const Visit visit = connection_->visit_if_needed();
  connection_->client().make_ready();
  statement_->execute(parameters, mode, result);
}

const lumapool_value* Statement::fetch() {
  connection_->check_open();
  const Visit visit = connection_->visit_if_needed();
  return statement_->fetch();
}

bool Statement::next_result(lumapool_result& result) {
  connection_->check_open();
  const Visit visit = connection_->visit_if_needed();
  return statement_->next_result(result);
}

void Statement::close_result() {
  if (connection_->is_closed()) return;
  const Visit visit = connection_->visit_if_needed();
  statement_->close_result();
}

std::int64_t Statement::execute_batch(Values parameters, std::size_t rows) {
  const Visit visit = connection_->visit_if_needed();
  connection_->client().make_ready();
  return statement_->execute_batch(parameters, rows);
}

}  // namespace lumapool::drivers::qtsql
