// forwarding_driver.cc: borrows, replaces and returns a QSqlDatabase's connection.
#include "qt/forwarding_driver.h"

#include <QtSql/private/qsqldriver_p.h>

#include <QSqlIndex>

#include "drivers/common/sql_shape.h"
#include "qt/forwarding_result.h"

namespace lumapool::qt {
namespace {

constexpr std::string_view plain_query = "SELECT 1";

// It claims to be open, or QSqlQuery would print a warning and leave no error.
class AbsentDriver final : public QSqlDriver {
 public:
  AbsentDriver() { moveToThread(nullptr); }
  [[nodiscard]] bool isOpen() const override { return true; }
  [[nodiscard]] bool hasFeature(DriverFeature /*feature*/) const override { return false; }
  [[nodiscard]] QSqlResult* createResult() const override { return new ForwardingResult(nullptr); }
  void close() override {}
  bool open(const QString&, const QString&, const QString&, const QString&, int,
            const QString&) override {
    return false;
  }
};

// After any other statement, such as BEGIN or SET, the application counts on state that is not
// there.
bool can_fail_harmlessly(std::string_view sql) {
  const drivers::SqlShape shape(sql, Backend::other);
  const std::size_t end = shape.without_comments.find_last_not_of("; \t\r\n");
  return (shape.verb == "SELECT" || shape.is_write()) && shape.without_comments.find(';') > end;
}

bool changes_a_database(std::string_view sql) {
  const QByteArray start = QByteArrayView(sql.substr(0, 32)).toByteArray().simplified();
  const qsizetype second_word = start.indexOf(' ') + 1;
  return qstrnicmp(start.constData() + second_word, "DATABASE ", 9) == 0;
}

}  // namespace

QSqlError connection_returned() {
  return {"lumapool: the connection has gone back to its pool",
          "This query has outlived the borrow of its QSqlDatabase.", QSqlError::ConnectionError};
}

QSqlDriver& absent_driver() {
  static QSqlDriver& driver = *new AbsentDriver;  // Outlives static queries.
  return driver;
}

QSqlError ForwardingDriver::error_of(const Error& error) const {
  const auto* reported = dynamic_cast<const DatabaseError*>(&error);
  const QString code = reported == nullptr ? QString()
                       : reported->vendor_code() != 0
                           ? QString::number(reported->vendor_code())
                           : QString::fromStdString(reported->sqlstate());
  return {"lumapool: no connection", QString::fromUtf8(error.what()), QSqlError::ConnectionError,
          code};
}

bool ForwardingDriver::open_by_borrowing() {
  try {
    start(acquire());
    return true;
  } catch (const Error& error) {
    setLastError(error_of(error));
    setOpenError(true);
    return false;
  }
}

void ForwardingDriver::end_borrow(Rows rows) {
  if (!borrow_) return;
  for (ForwardingResult* result : results_) result->let_go(*borrow_, rows == Rows::saved);
  disconnect(notifications_);
  before_return(*borrow_);
  borrow_.reset();
}

void ForwardingDriver::retire(Rows rows) {
  retired_ = true;
  end_borrow(rows);
  setOpen(false);
  for (ForwardingResult* result : std::exchange(results_, {})) result->orphan();
}

Borrow* ForwardingDriver::borrow_for(std::string_view sql, QSqlError& error) {
  if (!QSqlDriver::isOpen()) {
    error = connection_returned();
    return nullptr;
  }
  try {
    if (borrow_ && borrow_->is_joined()) {
      integration::admit(borrow_->lease(), sql);
    } else if (!borrow_ || (borrow_->is_lost() && borrow_->is_replaceable())) {
      if (borrow_) borrow_->close_at_end();
      end_borrow(Rows::saved);
      start(acquire());
    }
    if (changes_a_database(sql)) before_database_changes();
    return borrow();
  } catch (const Error& refusal) {
    error = borrow_ ? QSqlError("lumapool: not in this transaction",
                                QString::fromUtf8(refusal.what()), QSqlError::TransactionError)
                    : error_of(refusal);
    note_failure(sql);
    return nullptr;
  }
}

void ForwardingDriver::note_failure(std::string_view sql) {
  if ((borrow_ && !integration::is_lost(borrow_->lease())) || can_fail_harmlessly(sql)) return;
  borrow_ ? borrow_->make_irreplaceable() : setOpen(false);
}

QSqlDriver& ForwardingDriver::stock() const {
  if (borrow_) return borrow_->driver();
  try {
    return *(unopened_ ? *unopened_ : unopened_.emplace(name_));
  } catch (const drivers::Failure&) {
    return absent_driver();
  }
}

// dbmsType() is not virtual, and Qt's placeholder parser reads it.
void ForwardingDriver::adopt_dbms_type(const QSqlDriver& from) {
  static_cast<QSqlDriverPrivate*>(d_ptr.data())->dbmsType = from.dbmsType();
}

QSqlResult* ForwardingDriver::createResult() const {
  return new ForwardingResult(retired_ ? nullptr : const_cast<ForwardingDriver*>(this));
}

bool ForwardingDriver::isOpen() const {
  return QSqlDriver::isOpen() &&
         (!borrow_ || borrow_->driver().isOpen() || borrow_->is_replaceable());
}

bool ForwardingDriver::hasFeature(DriverFeature feature) const {
  const bool awaits_connection = QSqlDriver::isOpen() && !borrow_;
  return (feature == Transactions && awaits_connection) || stock().hasFeature(feature);
}

bool ForwardingDriver::control(std::string_view sql, bool (QSqlDriver::*call)()) {
  QSqlError error;
  if (Borrow* current = borrow_for(sql, error)) {
    const Visit visit(current->link());
    current->statement_starts(sql);
    const bool succeeded = (current->driver().*call)();
    if (!succeeded) error = current->driver().lastError();
    current->statement_ran(sql, succeeded ? nullptr : &error, {});
    if (succeeded) return true;
    note_failure(sql);
  }
  setLastError(error);
  return false;
}

bool ForwardingDriver::beginTransaction() {
  return control("BEGIN", &QSqlDriver::beginTransaction);
}

bool ForwardingDriver::commitTransaction() {
  return control("COMMIT", &QSqlDriver::commitTransaction);
}

bool ForwardingDriver::rollbackTransaction() {
  return control("ROLLBACK", &QSqlDriver::rollbackTransaction);
}

// Qt declares these const, though they talk to the server.
template <typename Question>
auto ForwardingDriver::ask(const Question& question) const {
  QSqlError ignored;
  Borrow* current = const_cast<ForwardingDriver*>(this)->borrow_for(plain_query, ignored);
  if (current == nullptr) return decltype(question(*current))();
  const Visit visit(current->link());
  return question(*current);
}

QVariant ForwardingDriver::handle() const {
  auto* self = const_cast<ForwardingDriver*>(this);
  QSqlError ignored;
  self->borrow_for(plain_query, ignored);
  return borrow_ ? self->borrow_->take_handle() : stock().handle();
}

QStringList ForwardingDriver::tables(QSql::TableType type) const {
  return ask([&](Borrow& current) { return current.driver().tables(type); });
}

QSqlIndex ForwardingDriver::primaryIndex(const QString& table) const {
  return ask([&](Borrow& current) { return current.driver().primaryIndex(table); });
}

QSqlRecord ForwardingDriver::record(const QString& table) const {
  return ask([&](Borrow& current) { return current.driver().record(table); });
}

bool ForwardingDriver::subscribeToNotification(const QString& name) {
  QSqlError error;
  Borrow* current = borrow_for("LISTEN anything", error);
  if (current != nullptr && current->is_joined()) {
    error = {"lumapool: not in this transaction", "Subscribe on a Database of its own.",
             QSqlError::TransactionError};
  } else if (current != nullptr) {
    if (!hasFeature(EventNotifications)) return false;
    current->listen();
    // Queued, so that a slot can close the database while the stock driver is not at work.
    if (!notifications_) {
      notifications_ = connect(&current->driver(), &QSqlDriver::notification, this,
                               &QSqlDriver::notification, Qt::QueuedConnection);
    }
    if (current->driver().subscribeToNotification(name)) return true;
    error = current->driver().lastError();
  }
  setLastError(error);
  return false;
}

bool ForwardingDriver::unsubscribeFromNotification(const QString& name) {
  if (stock().unsubscribeFromNotification(name)) return true;
  setLastError(stock().lastError());
  return false;
}

}  // namespace lumapool::qt
