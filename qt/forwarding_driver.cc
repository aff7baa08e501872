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
  constexpr std::string_view spaces = " \t\r\n";
  const std::size_t second_word =
      sql.find_first_not_of(spaces, sql.find_first_of(spaces, sql.find_first_not_of(spaces)));
  if (second_word == std::string_view::npos) return false;
  const QByteArrayView word =
      sql.substr(second_word, sql.find_first_of(spaces, second_word) - second_word);
  return word.compare("DATABASE", Qt::CaseInsensitive) == 0;
}

QSqlError refused_by_transaction(const Error& refusal) {
  const bool is_late = dynamic_cast<const TimeoutError*>(&refusal) != nullptr;
  return {is_late ? "lumapool: timed out" : "lumapool: not in this transaction",
          QString::fromUtf8(refusal.what()), QSqlError::TransactionError};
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

Borrow* ForwardingDriver::borrow_for(std::string_view sql, QSqlError& error, Contact contact) {
  if (!QSqlDriver::isOpen()) {
    error = connection_returned();
    return nullptr;
  }
  if (borrow_ && integration::is_inherited(borrow_->lease())) {
    error = connection_inherited();
    return nullptr;
  }
  try {
    if (borrow_ && borrow_->is_joined()) {
      if (!borrow_->gate().refusal()) integration::admit(borrow_->lease(), sql);
    } else if (!borrow_ ||
               (contact == Contact::expected && borrow_->is_lost() && borrow_->is_replaceable())) {
      if (borrow_) borrow_->close_at_end();
      end_borrow(Rows::saved);
      start(acquire());
    }
    if (const std::optional<QSqlError>& refusal = borrow_->gate().refusal()) {
      error = *refusal;
      return nullptr;
    }
    borrow_->choose_thread_for(sql);
    if (changes_a_database(sql)) before_database_changes();
    return borrow();
  } catch (const Error& refusal) {
    error = borrow_ ? refused_by_transaction(refusal) : error_of(refusal);
    note_failure(sql);
    return nullptr;
  }
}

std::optional<QSqlError> ForwardingDriver::reason_for_being_closed() const {
  if (!QSqlDriver::isOpen()) return connection_returned();
  return borrow_ && borrow_->gate().refusal() && !isOpen() ? borrow_->gate().refusal()
                                                           : std::nullopt;
}

QSqlError ForwardingDriver::error_of_stock() const {
  return borrow_ && borrow_->gate().refusal() ? *borrow_->gate().refusal() : stock().lastError();
}

void ForwardingDriver::note_failure(std::string_view sql) {
  if ((borrow_ && !integration::is_lost(borrow_->lease())) || can_fail_harmlessly(sql)) return;
  borrow_ ? borrow_->make_irreplaceable() : setOpen(false);
}

QSqlDriver& ForwardingDriver::stock() const {
  if (can_reach_stock()) return borrow_->driver();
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
  return QSqlDriver::isOpen() && (!borrow_ || borrow_->is_joined() || borrow_->driver().isOpen() ||
                                  borrow_->is_replaceable());
}

bool ForwardingDriver::hasFeature(DriverFeature feature) const {
  const bool awaits_connection = QSqlDriver::isOpen() && !can_reach_stock();
  return (feature == Transactions && awaits_connection) || stock().hasFeature(feature);
}

bool ForwardingDriver::control(std::string_view sql, bool (QSqlDriver::*call)()) {
  QSqlError error;
  if (Borrow* current = borrow_for(sql, error)) {
    const Visit visit(current->link());
    current->statement_starts(sql);
    const bool succeeded = current->gate().pass(std::bind_front(call, &current->driver()));
    if (!succeeded) error = error_of_stock();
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
  // The transaction went with the connection, and now the application no longer counts on it.
  if (borrow_ && borrow_->has_timed_out_unchanged()) {
    end_borrow(Rows::saved);
    return true;
  }
  return control("ROLLBACK", &QSqlDriver::rollbackTransaction);
}

// Qt declares these const, though they talk to the server.
template <typename Pointer, typename Argument>
auto ForwardingDriver::ask(Pointer member, const Argument& argument) const {
  auto* self = const_cast<ForwardingDriver*>(this);
  std::invoke_result_t<Pointer, QSqlDriver&, Argument> answer;
  QSqlError error;
  if (Borrow* current = self->borrow_for(plain_query, error)) {
    const Visit visit(current->link());
    answer = current->gate().pass(std::bind_front(member, &current->driver(), argument));
    error = current->gate().refusal().value_or(QSqlError());
  }
  if (error.isValid() && QSqlDriver::isOpen()) self->setLastError(error);
  return answer;
}

QVariant ForwardingDriver::handle() const {
  auto* self = const_cast<ForwardingDriver*>(this);
  QSqlError ignored;
  self->borrow_for(plain_query, ignored);
  if (can_reach_stock()) self->borrow_->lend_handle();
  return stock().handle();
}

QStringList ForwardingDriver::tables(QSql::TableType type) const {
  return ask(&QSqlDriver::tables, type);
}

QSqlIndex ForwardingDriver::primaryIndex(const QString& table) const {
  return ask(&QSqlDriver::primaryIndex, table);
}

QSqlRecord ForwardingDriver::record(const QString& table) const {
  return ask(&QSqlDriver::record, table);
}

bool ForwardingDriver::subscribeToNotification(const QString& name) {
  QSqlError error;
  Borrow* current = borrow_for("LISTEN anything", error);
  if (current != nullptr && current->is_joined()) {
    error = {"lumapool: not in this transaction", "Subscribe on a Database of its own.",
             QSqlError::TransactionError};
  } else if (current != nullptr) {
    if (!hasFeature(EventNotifications)) return false;
    current->listen(*this);
    // Queued, so that a slot can close the database while the stock driver is not at work.
    if (!notifications_) {
      notifications_ = connect(&current->driver(), &QSqlDriver::notification, this,
                               &QSqlDriver::notification, Qt::QueuedConnection);
    }
    if (current->gate().pass_here([&] { return stock().subscribeToNotification(name); }))
      return true;
    error = error_of_stock();
  }
  setLastError(error);
  return false;
}

bool ForwardingDriver::unsubscribeFromNotification(const QString& name) {
  const auto unsubscribe = [&] { return stock().unsubscribeFromNotification(name); };
  if (borrow_ ? borrow_->gate().pass_here(unsubscribe) : unsubscribe()) return true;
  setLastError(error_of_stock());
  return false;
}

}  // namespace lumapool::qt
