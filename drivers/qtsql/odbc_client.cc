// odbc_client.cc: asks the driver manager for what QODBC drops: SQLSTATEs, the product's name, and
// the fractions of times.
#include <array>
#include <cstdint>

#include "drivers/qtsql/stock_driver.h"
#include "drivers/qtsql/variant_statement.h"

namespace lumapool::drivers::qtsql {
namespace {

// From the ODBC standard, whose headers this plugin does without.
using Short = std::int16_t;
using Length = std::intptr_t;
constexpr Short sql_handle_dbc = 2;
constexpr Short sql_handle_stmt = 3;
constexpr Short sql_c_char = 1;
constexpr Short sql_dbms_name = 17;
constexpr Length sql_null_data = -1;

using GetData = ClientFunction<Short(void*, Short, Short, void*, Length, Length*)>;

bool succeeded(Short code) { return code == 0 || code == 1; }

std::string product_of(const QSqlDriver& driver) {
  const ClientFunction<Short(void*, Short, void*, Short, Short*)> get_info(driver, "SQLGetInfo");
  std::array<char, 128> name{};
  Short size = 0;
  get_info(pointer_in(driver.handle()), sql_dbms_name, name.data(), name.size(), &size);
  return name.data();
}

// QODBC asks for version 2 of ODBC, which has other SQLSTATEs.
std::string current_sqlstate(std::string state) {
  if (state == "37000") return "42000";
  if (state.starts_with("S00")) return state.replace(0, 3, "42S");
  return state.starts_with("S1") ? state.replace(0, 2, "HY") : state;
}

class OdbcStatement final : public VariantStatement {
 public:
  OdbcStatement(Client& client, const lumapool_statement_text& text, const GetData& get_data,
                bool adds_nul)
      : VariantStatement(client, text),
        client_(&client),
        get_data_(&get_data),
        adds_nul_(adds_nul) {}

 private:
  [[nodiscard]] QVariant variant_of(const lumapool_value& value, std::size_t index) const override {
    if (value.type == LUMAPOOL_TIME && value.integer % 1'000'000 != 0 &&
        client_->backend() == Backend::other) {
      refuse_parameter(index, "has a fraction of a second, which QODBC would drop");
    }
    QVariant variant = VariantStatement::variant_of(value, index);
    if (adds_nul_ && variant.typeId() == QMetaType::QString && !variant.isNull()) {
      return QByteArray(value.data, static_cast<qsizetype>(value.size));
    }
    const bool lacks_zone =
        value.type == LUMAPOOL_TIMESTAMP && client_->backend() == Backend::postgres;
    return lacks_zone ? QVariant(variant.toString() + "+00") : variant;
  }

  [[nodiscard]] QVariant temporal_cell(int column, const QSqlField& field) const override {
    std::array<char, 64> text{};
    Length size = 0;
    const Short code = (*get_data_)(pointer_in(result().handle()), static_cast<Short>(column + 1),
                                    sql_c_char, text.data(), text.size(), &size);
    if (!succeeded(code) || size >= std::ssize(text)) {
      throw Failure(LUMAPOOL_ERROR_CONVERSION,
                    "the ODBC driver cannot spell out column '" + field.name().toStdString() + "'");
    }
    return size == sql_null_data ? QVariant() : QVariant(QString::fromUtf8(text.data()));
  }

  const Client* client_;
  const GetData* get_data_;
  bool adds_nul_;
};

class OdbcClient final : public Client {
 public:
  explicit OdbcClient(QSqlDriver& stock) : Client(stock, backend_named(product_of(stock))) {}

  std::unique_ptr<ClientStatement> prepare(const lumapool_statement_text& text) override {
    check_odbc_parameter_count(text.placeholder_count);
    return std::make_unique<OdbcStatement>(*this, text, get_data_, adds_nul_);
  }

  // QSqlDatabase::transaction() turns autocommit off, and only Qt's rollback turns it on again.
  void rollback() override {
    if (backend() != Backend::other && !driver().rollbackTransaction()) {
      throw failure_of(driver().lastError(), {});
    }
    // After a ROLLBACK with no transaction, psqlODBC stops deallocating statements, and their names
    // then clash. This fails only inside a failed transaction.
    if (backend() == Backend::postgres) Result{driver()}(&Member::reset, "BEGIN");
    Client::rollback();
    if (backend() == Backend::postgres) run(settle_psqlodbc_after_rollback);
  }

  // ODBC refuses to disconnect inside such a transaction.
  void close() override {
    if (driver().isOpen()) driver().rollbackTransaction();
    Client::close();
  }

  [[nodiscard]] Failure failure_of(const QSqlError& error, const Result& source) const override {
    std::array<char, 6> state{};
    std::array<char, 2> no_message{};
    std::int32_t code = 0;
    Short size = 0;
    get_diagnostic_(source ? sql_handle_stmt : sql_handle_dbc,
                    pointer_in(source ? source.handle() : driver().handle()), 1, state.data(),
                    &code, no_message.data(), no_message.size(), &size);
    const std::string message = error.text().toStdString();
    const std::string sqlstate = current_sqlstate(state.data());
    const lumapool_error_kind kind = driver().isOpen()
                                         ? classify(backend(), sqlstate, code, message)
                                         : LUMAPOOL_ERROR_CONNECTION;
    return {kind, message, sqlstate, code};
  }

 private:
  [[nodiscard]] std::string product() const override { return product_of(driver()); }

  // Debian 12's QODBC sends a text parameter's closing NUL too, and MariaDB's driver keeps it.
  [[nodiscard]] bool adds_nul_to_text() const {
    if (backend() != Backend::mysql) return false;
    const Result probe(driver());
    check(probe, !probe(&Member::prepare, "SELECT LENGTH(?)"));
    probe.bind(0, QString("a"));
    check(probe, !probe(&Member::exec) || !probe.next_row());
    return probe(&Member::data, 0).toInt() != 1;
  }

  GetData get_data_{driver(), "SQLGetData"};
  ClientFunction<Short(Short, void*, Short, char*, std::int32_t*, char*, Short, Short*)>
      get_diagnostic_{driver(), "SQLGetDiagRec"};
  bool adds_nul_ = adds_nul_to_text();
};

}  // namespace

std::unique_ptr<Client> odbc_client(QSqlDriver& driver) {
  return std::make_unique<OdbcClient>(driver);
}

// The handle is gone, and with it the SQLSTATE and the product's name.
Failure odbc_open_failure(const QSqlError& error) {
  const std::string message = error.text().toStdString();
  const int code = error.nativeErrorCode().toInt();
  if (error.databaseText().contains(u"[Driver Manager]")) return {LUMAPOOL_ERROR_CONFIG, message};
  const bool refused = classify(Backend::postgres, {}, code, message) == LUMAPOOL_ERROR_LOGIN ||
                       classify(Backend::mysql, {}, code, message) == LUMAPOOL_ERROR_LOGIN;
  return {refused ? LUMAPOOL_ERROR_LOGIN : LUMAPOOL_ERROR_CONNECTION, message, {}, code};
}

}  // namespace lumapool::drivers::qtsql
