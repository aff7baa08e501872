// site.cc: opens a site's connections exactly as the stock driver would be opened.
#include "qt/site.h"

#include <sys/stat.h>
#include <unistd.h>

#include <QFile>
#include <QFileInfo>
#include <limits>
#include <mutex>
#include <tuple>

#include "drivers/common/plugin.h"
#include "drivers/qtsql/connection.h"

namespace lumapool::qt {

struct Site::Target {
  explicit Target(Address given) : address(std::move(given)) {}
  void set_open_error(std::optional<QSqlError> error) {
    const std::scoped_lock lock(mutex);
    open_error = std::move(error);
  }

  const Address address;
  std::atomic<int> connections{0};
  std::mutex mutex;  // Guards the next.
  std::optional<QSqlError> open_error;
};

namespace {

namespace qtsql = drivers::qtsql;

constexpr int changing_borrows_before_advice = 5;
constexpr int no_cap = std::numeric_limits<int>::max();

using FileIdentity = std::optional<std::tuple<dev_t, ino_t, mode_t>>;

FileIdentity identity_of(const Address& address) {
  struct stat file{};
  if (!is_sqlite_file(address) || stat(QFile::encodeName(address.database), &file) != 0) return {};
  return std::tuple(file.st_dev, file.st_ino, file.st_mode);
}

QByteArray write_ahead_log_of(const Address& address) {
  if (!is_sqlite_file(address)) return {};
  return QFile::encodeName(QFileInfo(address.database).canonicalFilePath() + "-wal");
}

// For the pool that the calling thread is making. A URL could not carry every address unchanged.
constinit thread_local const std::shared_ptr<Site::Target>* new_target = nullptr;

class SiteConnection final : public qtsql::Connection {
 public:
  struct Shared {
    std::shared_ptr<Site::Target> target = new_target != nullptr ? *new_target : nullptr;
  };

  SiteConnection(const lumapool_connect_request& request, lumapool_connection_info& info) try
      : Connection(target_of(request).address, drivers::Defaults::client, request, info),
        target_(static_cast<Shared*>(request.shared)->target) {
    target_->set_open_error({});
    ++target_->connections;
  } catch (const qtsql::OpenFailure& failure) {
    target_of(request).set_open_error(failure.error);
  }
  ~SiteConnection() override { --target_->connections; }

  // The application may delete or replace an SQLite file that it believes closed.
  [[nodiscard]] bool has_lost_its_file() const { return identity_of(address()) != file_; }

  [[nodiscard]] bool has_write_ahead_log() const { return access(log_file_, F_OK) == 0; }

 private:
  static Site::Target& target_of(const lumapool_connect_request& request) {
    const auto& target = static_cast<Shared*>(request.shared)->target;
    if (target) return *target;
    throw drivers::Failure(LUMAPOOL_ERROR_CONFIG, "a pool of install() cannot change its url");
  }

  std::shared_ptr<Site::Target> target_;
  FileIdentity file_ = identity_of(address());
  QByteArray log_file_ = write_ahead_log_of(address());
};

// Only to be shown. The pool hides the passwords in it.
std::string url_of(const Address& address) {
  const QString port = address.port < 0 ? QString() : u':' + QString::number(address.port);
  const QString server = address.host.isEmpty() ? QString() : "//" + address.host + port + u'/';
  return ("qt+" + address.driver.mid(1).toLower() + u':' + server + address.database).toStdString();
}

// SQLite's close() has effects that applications count on: locks go, a private database goes, and
// the write-ahead log is folded into the file, which can then be copied.
bool must_really_close(const Borrow& borrow) {
  const auto& connection = static_cast<const SiteConnection&>(borrow.link());
  return connection.address().driver == u"QSQLITE" &&
         (!is_sqlite_file(connection.address()) || integration::holds_state(borrow.lease()) ||
          connection.has_write_ahead_log());
}

}  // namespace

Address independent_of_directory(Address address) {
  if (is_sqlite_file(address)) address.database = QFileInfo(address.database).absoluteFilePath();
  return address;
}

Site::Site(Address address, Config config, std::optional<int> dropped_cap)
    : target_(std::make_shared<Target>(std::move(address))),
      dropped_cap_(dropped_cap.value_or(no_cap)) {
  config.url = url_of(target_->address);
  config.password = target_->address.password.toStdString();  // So that it is kept out of the log.
  config.lazy = config.fail_fast = true;
  new_target = &target_;
  const auto clear = qScopeGuard([] { new_target = nullptr; });
  pool_ = integration::open_pool(
      std::move(config), *drivers::Plugin<SiteConnection, qtsql::Statement>::table("qtsql"));
}

const Address& Site::address() const { return target_->address; }

Lease Site::acquire() {
  for (;;) {
    Lease lease = pool_->acquire();
    if (target_->connections > dropped_cap_) tell_of_dropped_cap();
    auto& connection = static_cast<SiteConnection&>(*Borrow::link_of(lease));
    if (!connection.has_lost_its_file()) return lease;
    connection.close();
    lease.discard();
  }
}

void Site::tell_of_dropped_cap() {
  const int cap = dropped_cap_.exchange(no_cap);
  if (cap == no_cap) return;
  integration::log(*pool_, LogLevel::warning,
                   "the pool has grown past " + std::to_string(cap) +
                       " connections, as install() takes the default maximum_pool_size for no cap. "
                       "To keep that cap, pass lumapool::qt::exact_sizes too");
}

std::optional<QSqlError> Site::open_error() const {
  const std::scoped_lock lock(target_->mutex);
  return target_->open_error;
}

void Site::before_return(Borrow& borrow) {
  if (must_really_close(borrow)) borrow.close_at_end();
  if (!borrow.has_changed_state()) {
    if (changing_borrows_ != 0) changing_borrows_ = 0;
  } else if (++changing_borrows_ >= changing_borrows_before_advice &&
             !has_advised_.exchange(true)) {
    integration::log(
        *pool_, LogLevel::warning,
        "every borrow changes the connection's state, which then has to be reset. Move "
        "the statements that follow open() to connection_init_sql");
  }
}

}  // namespace lumapool::qt
