// install.cc: install(), and the driver whose open() borrows from an installation.
#include <QCoreApplication>
#include <QMap>
#include <QStringList>
#include <mutex>

#include "drivers/qtsql/fork_lock.h"
#include "lumapool/qt.h"
#include "qt/driver_names.h"
#include "qt/forwarding_driver.h"
#include "qt/installation.h"

namespace lumapool::qt {
namespace {

constexpr int no_small_cap = 10'000;

class InstalledDriver final : public ForwardingDriver {
 public:
  InstalledDriver(const QString& name, std::shared_ptr<Installation> installation)
      : ForwardingDriver(name), address_{.driver = name}, installation_(std::move(installation)) {
    adopt_dbms_type(stock());
  }
  ~InstalledDriver() override { retire(Rows::saved); }

  bool open(const QString& database, const QString& user, const QString& password,
            const QString& host, int port, const QString& options) override {
    close();
    address_ =
        independent_of_directory({address_.driver, database, user, password, host, port, options});
    return open_by_borrowing();
  }

  void close() override {
    end_borrow(Rows::saved);
    site_.reset();
    setOpen(false);
    setOpenError(false);
  }

 private:
  Lease acquire() override {
    site_ = installation_->site_for(address_);
    try {
      return site_->acquire();
    } catch (const PoolClosedError&) {  // By the application.
      installation_->forget(site_);
      site_ = installation_->site_for(address_);
      return site_->acquire();
    }
  }

  [[nodiscard]] QSqlError error_of(const Error& error) const override {
    const bool timed_out = dynamic_cast<const TimeoutError*>(&error) != nullptr;
    const std::optional<QSqlError> given = site_ && !timed_out ? site_->open_error() : std::nullopt;
    return given ? *given : ForwardingDriver::error_of(error);
  }

  void before_return(Borrow& borrow) override {
    site_->before_return(borrow);
    if (installation_->has_ended()) borrow.close_at_end();
  }

  // Idle connections would keep PostgreSQL from dropping, renaming or copying their database.
  void before_database_changes() override {
    for (const std::shared_ptr<Site>& site : installation_->sites()) {
      if (site->pool()->stats().idle > 0) site->pool()->soft_evict();
    }
  }

  Address address_;
  std::shared_ptr<Installation> installation_;
  std::shared_ptr<Site> site_;
};

struct Installations {
  std::mutex mutex;  // Guards the map.
  QMap<QString, std::shared_ptr<Installation>> by_driver;
};

Installations& installations() {
  static Installations& instance = *new Installations;  // Outlives a static QSqlDatabase.
  return instance;
}

std::mutex& installations_mutex() { return installations().mutex; }

void prepare_for_forks() {
  drivers::qtsql::lock_for_forks<installations_mutex>();
  pthread_atfork(nullptr, nullptr, [] {
    for (const auto& installation : std::as_const(installations().by_driver))
      installation->abandon_pools();
  });
}
Q_CONSTRUCTOR_FUNCTION(prepare_for_forks)

QSqlDriver* installed_driver(const QString& driver) {
  std::unique_lock lock(installations().mutex);
  std::shared_ptr<Installation> installation = installations().by_driver.value(driver);
  lock.unlock();
  return installation ? new InstalledDriver(driver, std::move(installation)) : nullptr;
}

auto all_installations() {
  const std::scoped_lock lock(installations().mutex);
  return installations().by_driver;
}

// A routine that is added now runs after all others, and so after Qt has closed its databases.
void application_ends() {
  qAddPostRoutine([] {
    for (const QString& driver : all_installations().keys()) uninstall(driver);
  });
}

void check_driver(const QString& driver) {
  QStringList present;
  for (const auto& plugin : drivers::qtsql::driver_plugins()) present << plugin.name;
  if (present.contains(driver)) return;
  present.removeDuplicates();
  throw ConfigError(("install: Qt has no plugin for the SQL driver '" + driver + "'; it has " +
                     (present.isEmpty() ? "none" : present.join(", ")))
                        .toStdString());
}

Config for_install(const QString& driver, Config config) {
  if (!config.url.empty() || !config.failover_urls.empty() || !config.username.empty() ||
      !config.password.empty() || !config.password_file.empty() || config.credentials) {
    throw ConfigError(
        "install: each QSqlDatabase gives its own database and login, so url, failover_urls, "
        "username, password, password_file and credentials must be empty");
  }
  if (config.pool_name.empty()) config.pool_name = driver.toStdString();
  if (!config.on_log) config.on_log = log;
  const Site checks_the_settings({.driver = driver}, config);
  return config;
}

void install_with(const QString& driver, Config config, std::optional<int> dropped_cap) {
  check_driver(driver);
  const auto installation =
      std::make_shared<Installation>(for_install(driver, std::move(config)), dropped_cap);
  uninstall(driver);
  set_driver_factory(driver, installed_driver);
  const std::scoped_lock lock(installations().mutex);
  installations().by_driver[driver] = installation;
  qRemovePostRoutine(application_ends);
  qAddPostRoutine(application_ends);
}

}  // namespace

void install(const QString& driver) {
  install(driver, {.maximum_pool_size = no_small_cap, .minimum_idle = 0}, exact_sizes);
}

// The sizes are plain integers, so a default cannot be told from the same value that was meant.
void install(const QString& driver, Config config) {
  const Config usual;
  std::optional<int> dropped_cap;
  if (config.maximum_pool_size == usual.maximum_pool_size) {
    dropped_cap = std::exchange(config.maximum_pool_size, no_small_cap);
  }
  if (config.minimum_idle == usual.minimum_idle) config.minimum_idle = 0;
  install_with(driver, std::move(config), dropped_cap);
}

void install(const QString& driver, Config config, ExactSizes /*tag*/) {
  install_with(driver, std::move(config), std::nullopt);
}

void uninstall(const QString& driver) {
  std::unique_lock lock(installations().mutex);
  const auto installed = installations().by_driver.take(driver);
  lock.unlock();
  if (installed) installed->end();
}

std::vector<std::shared_ptr<Pool>> installed_pools() {
  std::vector<std::shared_ptr<Pool>> pools;
  for (const auto& installation : all_installations()) {
    for (const std::shared_ptr<Site>& site : installation->sites()) pools.push_back(site->pool());
  }
  return pools;
}

}  // namespace lumapool::qt
