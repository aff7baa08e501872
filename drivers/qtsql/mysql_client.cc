// mysql_client.cc: runs the mariadb plugin's statements on the connection that QMYSQL has opened.
//
// QMYSQL's own prepared statements cut times to milliseconds, size their buffers once and for all,
// and lose the rows of RETURNING and CALL, so the pool's own statements go past it.
#include <QStringList>
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "drivers/mariadb/canceller.h"
#include "drivers/mariadb/statement.h"
#include "drivers/qtsql/application.h"
#include "drivers/qtsql/native_statement.h"
#include "drivers/qtsql/stock_driver.h"

namespace lumapool::drivers::qtsql {
namespace {

// What a reset leaves alone, or brings back to something other than what the login gave.
constexpr const char* describe_login =
    "SELECT DATABASE(), @@sql_mode, @@character_set_client, @@character_set_results,"
    " @@collation_connection /*M!100005 , CURRENT_ROLE() */ /*!80000 , CURRENT_ROLE() */";

class MysqlClient final : public Client {
 public:
  MysqlClient(QSqlDriver& stock, Address address)
      : Client(stock, Backend::mysql), address_(std::move(address)) {}

  void set_up(const lumapool_connect_request& request, lumapool_connection_info& info,
              Defaults defaults) override {
    if (defaults == Defaults::pool) check_tls();
    Client::set_up(request, info, defaults);
    login_ = run(describe_login);
    canceller_.emplace([this](const std::string& sql) { return run(sql); },
                       "KILL CONNECTION " + std::to_string(mysql_thread_id(handle_)));
    info.traits |= LUMAPOOL_RESET_DROPS_STATEMENTS;
    info.last_key_sql = mariadb::last_key_sql;
    if (mariadb::is_connector_c()) info.socket = mysql_get_socket(handle_);
  }

  std::unique_ptr<ClientStatement> prepare(const lumapool_statement_text& text) override {
    return std::make_unique<NativeStatement<mariadb::Statement>>(wire_, text);
  }

  lumapool_reset_outcome reset(std::uint32_t /*borrower_did*/) override {
    if (!reset_connection_ || reset_connection_(handle_) != 0) return LUMAPOOL_RESET_IMPOSSIBLE;
    run("SET NAMES " + login_.at(2) + " COLLATE " + login_.at(4));
    session().set_up();
    return run(describe_login) == login_ ? LUMAPOOL_RESET_WHOLE : LUMAPOOL_RESET_IMPOSSIBLE;
  }

  void cancel() override {
    const ApplicationInUse application;
    canceller_->cancel([this] {
      const auto other = std::make_shared<StockDriver>(address_.driver);
      if (!other->open(address_)) throw Failure(LUMAPOOL_ERROR_CONNECTION, "cannot log in again");
      return [other](const std::string& sql) { return Client(**other, Backend::mysql).run(sql); };
    });
  }

  void close() override {
    wire_.abandon();
    Client::close();
  }

  [[nodiscard]] Failure failure_of(const QSqlError& error, const Result& source) const override {
    Failure failure = Client::failure_of(error, source);
    if (!driver().isOpen()) return failure;
    failure.sqlstate = mysql_sqlstate(handle_);
    failure.kind = classify(Backend::mysql, failure.sqlstate, failure.vendor_code, failure.what());
    return failure;
  }

 private:
  // Whatever the options, the client library goes on in the clear if the server has no TLS.
  void check_tls() const {
    const auto asks_for_tls = [](const QString& option) {
      return option.startsWith(u"SSL_") || option.startsWith(u"CLIENT_SSL");
    };
    if (std::ranges::any_of(address_.options.split(u';'), asks_for_tls) &&
        ClientFunction<const char*(MYSQL*)>(driver(), "mysql_get_ssl_cipher")(handle_) == nullptr) {
      throw Failure(LUMAPOOL_ERROR_CONNECTION, "the URL requires TLS, which this connection lacks");
    }
  }

  Address address_;
  MYSQL* handle_ = static_cast<MYSQL*>(pointer_in(driver().handle()));
  mariadb::Wire wire_{mariadb::Owned<MYSQL>(handle_)};
  ClientFunction<int(MYSQL*)> reset_connection_{driver(), "mysql_reset_connection"};
  std::optional<mariadb::Canceller> canceller_;
  std::vector<std::string> login_;
};

}  // namespace

std::unique_ptr<Client> mysql_client(QSqlDriver& driver, const Address& address) {
  return std::make_unique<MysqlClient>(driver, address);
}

}  // namespace lumapool::drivers::qtsql
