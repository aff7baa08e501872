// driver_names.cc: the creators that lumapool registers with Qt.
#include "qt/driver_names.h"

#include <QCoreApplication>
#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "drivers/qtsql/fork_lock.h"
#include "drivers/qtsql/stock_driver.h"

namespace lumapool::qt {
namespace {

// What the calling thread's next QSqlDatabase is to have.
constinit thread_local QSqlDriver* offered_driver = nullptr;

struct Name {
  // Qt owns it, but deletes it only with an application, and leak checkers must find it.
  std::atomic<const QSqlDriverCreatorBase*> registered{nullptr};
  bool is_applications = false;
  std::atomic<DriverFactory> factory{nullptr};
};

struct Names {
  std::shared_mutex mutex;  // Guards the map, and Qt's list of creators from our own threads.
  std::map<QString, Name> all;
};

Names& names() {
  static Names& instance = *new Names;  // Qt may delete the creators after our statics.
  return instance;
}

std::shared_mutex& names_mutex() { return names().mutex; }
void lock_names_for_forks() { drivers::qtsql::lock_for_forks<names_mutex>(); }
Q_CONSTRUCTOR_FUNCTION(lock_names_for_forks)

class Creator final : public QSqlDriverCreatorBase {
 public:
  Creator(QString name, Name& entry) : name_(std::move(name)), entry_(&entry) {
    entry_->registered = this;
  }
  Creator(const Creator&) = delete;
  Creator& operator=(const Creator&) = delete;
  ~Creator() override { entry_->registered = nullptr; }

  [[nodiscard]] QSqlDriver* createObject() const override {
    if (offered_driver != nullptr) return std::exchange(offered_driver, nullptr);
    const DriverFactory factory = entry_->factory;
    return factory != nullptr ? factory(name_) : nullptr;
  }

 private:
  QString name_;
  Name* entry_;
};

void register_creator(const QString& name, Name& entry) {
  QSqlDatabase::registerSqlDriver(name, new Creator(name, entry));
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): Qt owns it.

struct UnlistedDatabase : QSqlDatabase {
  explicit UnlistedDatabase(const QString& name) : QSqlDatabase(name) {}
  explicit UnlistedDatabase(QSqlDriver* own) : QSqlDatabase(own) {}
};

bool has_plugin(const std::vector<drivers::qtsql::DriverPlugin>& plugins, const QString& name) {
  return std::ranges::count(plugins, name, &drivers::qtsql::DriverPlugin::name) > 0;
}

bool is_stock(const QString& name, const QSqlDriver& stock) {
  return has_plugin(drivers::qtsql::driver_plugins(), name) &&
         UnlistedDatabase(name).driver()->metaObject() == stock.metaObject();
}

void claim(const QString& name, const QSqlDriver& stock) {
  const std::scoped_lock lock(names().mutex);
  Name& entry = names().all[name];
  if (entry.registered || entry.is_applications || QCoreApplication::instance() == nullptr) return;
  entry.is_applications = !is_stock(name, stock);
  if (!entry.is_applications) register_creator(name, entry);
}

#if QT_VERSION < QT_VERSION_CHECK(6, 6, 0)
// Qt has no lock on its list of creators, so the usual names go on it before there are threads, and
// before main(), so that a creator of the application's own takes the place of ours.
constexpr std::array usual_names{"QSQLITE", "QPSQL", "QMYSQL", "QMARIADB", "QODBC"};

// Only with an application can Qt tell which plugins it has.
void withdraw_names_without_plugins() {
  const auto plugins = drivers::qtsql::driver_plugins();
  const std::scoped_lock lock(names().mutex);
  for (const auto& [name, entry] : names().all) {
    if (entry.registered && !has_plugin(plugins, name))
      QSqlDatabase::registerSqlDriver(name, nullptr);
  }
}

void register_usual_names() {
  if (QCoreApplication::instance() != nullptr) return;  // This library is loaded too late.
  for (const char* name : usual_names) register_creator(name, names().all[name]);
  qAddPreRoutine(withdraw_names_without_plugins);
}

Q_CONSTRUCTOR_FUNCTION(register_usual_names)
#endif

}  // namespace

void set_driver_factory(const QString& name, DriverFactory factory) {
  const std::scoped_lock lock(names().mutex);
  Name& entry = names().all[name];
  if (!entry.registered) register_creator(name, entry);
  entry.factory = factory;
}

QSqlDatabase database_with(std::unique_ptr<QSqlDriver> driver, const QString& name,
                           const QSqlDriver& stock) {
  std::shared_lock lock(names().mutex);
  auto found = names().all.find(name);
  if (found == names().all.end() || !(found->second.registered || found->second.is_applications)) {
    lock.unlock();
    claim(name, stock);
    lock.lock();
    found = names().all.find(name);
  }
  offered_driver = driver.release();
  if (found->second.registered) {
    const QSqlDatabase named = UnlistedDatabase(name);  // NOLINT(*-slicing): it adds no member.
    if (offered_driver == nullptr) return named;
  }
  return UnlistedDatabase(std::exchange(offered_driver, nullptr));  // NOLINT(*-slicing)
}

}  // namespace lumapool::qt
