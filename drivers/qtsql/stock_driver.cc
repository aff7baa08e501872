// stock_driver.cc: finds and loads Qt's driver plugins.
#include "drivers/qtsql/stock_driver.h"

#include <dlfcn.h>

#include <QCoreApplication>
#include <QDir>
#include <QJsonArray>
#include <QJsonObject>
#include <QPluginLoader>
#include <QSqlDatabase>
#include <QSqlDriverPlugin>
#include <QThread>
#include <map>
#include <mutex>
#include <string>

#include "drivers/common/failure.h"
#include "drivers/qtsql/application.h"
#include "drivers/qtsql/fork_lock.h"

namespace lumapool::drivers::qtsql {
namespace {

void lock_creation_for_forks() { lock_for_forks<creation_mutex>(); }
Q_CONSTRUCTOR_FUNCTION(lock_creation_for_forks)

std::map<QString, QSqlDriverPlugin*>& loaded_plugins() {
  static auto& loaded = *new std::map<QString, QSqlDriverPlugin*>;  // Outlives static pools.
  return loaded;
}

QStringList names_in(const QJsonObject& metadata) {
  if (metadata["IID"].toString() != QLatin1String(QSqlDriverFactoryInterface_iid)) return {};
  return metadata["MetaData"]["Keys"].toVariant().toStringList();
}

QObject* load(const DriverPlugin& plugin) {
  if (plugin.file.isEmpty()) {
    for (const QStaticPlugin& linked : QPluginLoader::staticPlugins()) {
      if (names_in(linked.metaData()).contains(plugin.name)) return linked.instance();
    }
  }
  QPluginLoader loader(plugin.file);
  if (QObject* instance = loader.instance()) return instance;
  throw Failure(LUMAPOOL_ERROR_CONFIG, loader.errorString().toStdString());
}

QSqlDriverPlugin* plugin_for(const QString& name) {
  QSqlDriverPlugin*& loaded = loaded_plugins()[name];
  if (loaded != nullptr) return loaded;
  for (const DriverPlugin& plugin : driver_plugins()) {
    if (plugin.name != name) continue;
    loaded = qobject_cast<QSqlDriverPlugin*>(load(plugin));
    // Qt's own loader warns if it finds a plugin in any other thread.
    if (loaded != nullptr && loaded->thread() == QThread::currentThread() && qApp != nullptr) {
      loaded->moveToThread(qApp->thread());
    }
    return loaded;
  }
  return nullptr;
}

// The application may have a driver of its own, which only a QSqlDatabase can create and own.
std::shared_ptr<QSqlDriver> registered_driver(const QString& name) {
  struct Owner : QSqlDatabase {
    explicit Owner(const QString& type) : QSqlDatabase(type) {}
  };
  const QStringList present = QSqlDatabase::drivers();
  if (!present.contains(name)) {
    const QString others = present.isEmpty() ? "none" : present.join(", ");
    throw Failure(LUMAPOOL_ERROR_CONFIG,
                  ("Qt has no SQL driver " + name + "; it has " + others +
                   ". Check the URL's scheme, or install Qt's plugin for that database")
                      .toStdString());
  }
  const auto owner = std::make_shared<Owner>(name);
  return {owner, owner->driver()};
}

}  // namespace

std::mutex& creation_mutex() {
  static constinit std::mutex mutex;
  return mutex;
}

std::vector<DriverPlugin> driver_plugins() {
  std::vector<DriverPlugin> found;
  for (const QString& folder : QCoreApplication::libraryPaths()) {
    for (const QFileInfo& file : QDir(folder + "/sqldrivers").entryInfoList(QDir::Files)) {
      for (const QString& name : names_in(QPluginLoader(file.filePath()).metaData())) {
        found.push_back({name, file.filePath()});
      }
    }
  }
  for (const QStaticPlugin& linked : QPluginLoader::staticPlugins()) {
    for (const QString& name : names_in(linked.metaData())) found.push_back({name, {}});
  }
  return found;
}

StockDriver::StockDriver(const QString& name) {
  const std::scoped_lock lock(creation_mutex());
  if (QSqlDriverPlugin* plugin = plugin_for(name)) driver_.reset(plugin->create(name));
  if (!driver_) driver_ = registered_driver(name);
}

StockDriver::~StockDriver() {
  attach(*driver_);
  driver_->close();
  const std::unique_ptr<QObject> carrier(driver_->parent());  // If it could not be attached.
  const std::scoped_lock lock(creation_mutex());
  driver_.reset();
}

bool StockDriver::open(const Address& address) const {
  return driver_->open(address.database, address.user, address.password, address.host, address.port,
                       address.options);
}

// A search from Qt's plugin goes on into the libraries that it links.
void* client_function(const QSqlDriver& driver, const char* name) {
  Dl_info home{};
  if (dladdr(driver.metaObject(), &home) == 0) return nullptr;
  void* plugin = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (plugin == nullptr) return dlsym(RTLD_DEFAULT, name);  // It is part of the program.
  void* function = dlsym(plugin, name);
  dlclose(plugin);
  return function;
}

void fail_for_lack_of(const char* function) {
  throw Failure(LUMAPOOL_ERROR_CONFIG,
                "Qt's driver was built with a client library that is too old, or linked into it: " +
                    std::string(function) + " cannot be found");
}

}  // namespace lumapool::drivers::qtsql
