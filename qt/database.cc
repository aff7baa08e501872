// database.cc: Database, and the driver that borrows from the application's own pool.
#include <QPointer>

#include "lumapool/qt.h"
#include "qt/driver_names.h"
#include "qt/forwarding_driver.h"

namespace lumapool::qt {
namespace {

const QString& driver_name_of(Lease& lease) {
  try {
    return Borrow::link_of(lease)->address().driver;
  } catch (const UsageError& error) {
    throw UsageError(std::string(error.what()) + ". Qt needs a lease of a pool on a qt+ URL");
  }
}

class ScopedDriver final : public ForwardingDriver {
 public:
  template <typename Source>
  ScopedDriver(Source&& lease, std::source_location where)
      : ForwardingDriver(driver_name_of(lease)), where_(where) {
    start(std::forward<Source>(lease));
  }
  ~ScopedDriver() override { end_scope(); }

  void end_scope() { retire(Rows::dropped); }

  bool open(const QString&, const QString&, const QString&, const QString&, int,
            const QString&) override {
    if (borrow() != nullptr && borrow()->is_joined()) return true;
    close();
    return open_by_borrowing();
  }

  void close() override {
    end_borrow(Rows::dropped);
    setOpen(false);
    setOpenError(false);
  }

 private:
  Lease acquire() override {
    if (is_retired() || !lender_) {
      throw UsageError("this QSqlDatabase's borrow has ended; make a new lumapool::qt::Database");
    }
    return lender_->acquire(where_);
  }

  void before_return(Borrow& borrow) override {
    if (!is_retired() && !borrow.is_joined()) lender_.emplace(borrow.lease());
  }

  std::source_location where_;
  std::optional<integration::Lender> lender_;  // Only if it may have to borrow again.
};

template <typename Source>
QSqlDatabase database_on(Source&& lease, std::source_location where) {
  auto driver = std::make_unique<ScopedDriver>(std::forward<Source>(lease), where);
  const Link& link = driver->borrow()->link();
  const drivers::qtsql::Address& address = link.address();
  QSqlDatabase database = database_with(std::move(driver), address.driver, link.driver());
  database.setDatabaseName(address.database);
  database.setUserName(address.user);
  database.setHostName(address.host);
  database.setPort(address.port);
  database.setConnectOptions(address.options);
  return database;
}

// It would not end with the transaction, and could commit it.
Lease&& unless_of_transaction(Lease&& lease) {
  if (!integration::belongs_to_transaction(lease)) return std::move(lease);
  throw UsageError(
      "a Database cannot take over the lease of a transaction; make it with "
      "Database(pool, lumapool::qt::join_transaction)");
}

QSqlDatabase joined_database(Pool& pool, std::source_location where) {
  Lease* lease = integration::current_transaction(pool);
  if (lease == nullptr) return database_on(pool.acquire(where), where);
  QSqlDatabase database = database_on(*lease, where);
  integration::before_transaction_ends(pool, [driver = QPointer<QSqlDriver>(database.driver())] {
    if (driver) static_cast<ScopedDriver&>(*driver).end_scope();
  });
  return database;
}

}  // namespace

Database::Database(Pool& pool, Place where) : database_(database_on(pool.acquire(where), where)) {}

Database::Database(Pool& pool, JoinTransaction /*tag*/, Place where)
    : database_(joined_database(pool, where)) {}

Database::Database(Lease lease, Place where)
    : database_(database_on(unless_of_transaction(std::move(lease)), where)) {}

Database::~Database() { static_cast<ScopedDriver*>(database_.driver())->end_scope(); }

}  // namespace lumapool::qt
