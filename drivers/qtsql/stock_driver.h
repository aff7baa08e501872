// stock_driver.h: one of Qt's own drivers, even where install() has put another under its name.
#pragma once

#include <QSqlDriver>
#include <memory>
#include <mutex>
#include <vector>

#include "drivers/qtsql/address.h"

namespace lumapool::drivers::qtsql {

struct DriverPlugin {
  QString name;
  QString file;  // Empty for one that is linked into the program.
};

// In the order in which Qt would try them. Nothing is loaded.
std::vector<DriverPlugin> driver_plugins();

// Guards the loaded plugins, the functions found in them, and QMYSQL's own count of its drivers.
// Never held while one connects.
std::mutex& creation_mutex();

class StockDriver {
 public:
  // Not yet open, and in the calling thread. Throws a Failure of kind LUMAPOOL_ERROR_CONFIG.
  explicit StockDriver(const QString& name);
  StockDriver(const StockDriver&) = delete;
  StockDriver& operator=(const StockDriver&) = delete;
  ~StockDriver();

  QSqlDriver& operator*() const { return *driver_; }
  QSqlDriver* operator->() const { return driver_.get(); }

  [[nodiscard]] bool open(const Address& address) const;

 private:
  std::shared_ptr<QSqlDriver> driver_;
};

// A function of the client library that the driver itself uses, or null if that is out of reach.
void* client_function(const QSqlDriver& driver, const char* name);

// Such a function with its signature. A call to one that is out of reach throws Failure.
template <typename Signature>
class ClientFunction;

[[noreturn]] void fail_for_lack_of(const char* function);

template <typename Return, typename... Args>
class ClientFunction<Return(Args...)> {
 public:
  ClientFunction(const QSqlDriver& driver, const char* name)
      : name_(name),
        address_(reinterpret_cast<Return (*)(Args...)>(client_function(driver, name))) {}

  explicit operator bool() const { return address_ != nullptr; }
  Return operator()(Args... args) const {
    if (address_ == nullptr) fail_for_lack_of(name_);
    return address_(args...);
  }

 private:
  const char* name_;
  Return (*address_)(Args...);
};

}  // namespace lumapool::drivers::qtsql
