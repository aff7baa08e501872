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

class OdbcStatement final : public VariantStatement {
 public:
  OdbcStatement(Client& client, const lumapool_statement_text& text, const GetData& get_data)
      : VariantStatement(client, text), client_(&client), get_data_(&get_data) {}

 private:
  [[nodiscard]] QVariant variant_of(const lumapool_value& value, std::size_t index) const override {
    if (value.type == LUMAPOOL_TIME && value.integer % 1'000'000 != 0 &&
        client_->backend() == Backend::other) {
      refuse_parameter(index, "has a fraction of a second, which QODBC would drop");
    }
    QVariant variant = VariantStatement::variant_of(value, index);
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
};

class OdbcClient final : public Client {
 public:
  explicit OdbcClient(QSqlDriver& stock) : Client(stock, backend_named(product_of(stock))) {}

  std::unique_ptr<ClientStatement> prepare(const lumapool_statement_text& text) override {
    return std::make_unique<OdbcStatement>(*this, text, get_data_);
  }

  // QSqlDatabase::transaction() turns autocommit off, and only Qt's rollback turns it on again.
  void rollback() override {
    if (backend() != Backend::other && !driver().rollbackTransaction()) {
      throw failure_of(driver().lastError(), {});
    }
    Client::rollback();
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
    const lumapool_error_kind kind = driver().isOpen()
                                         ? classify(backend(), state.data(), code, message)
                                         : LUMAPOOL_ERROR_CONNECTION;
    return {kind, message, state.data(), code};
  }

 private:
  [[nodiscard]] std::string product() const override { return product_of(driver()); }

  GetData get_data_{driver(), "SQLGetData"};
  ClientFunction<Short(Short, void*, Short, char*, std::int32_t*, char*, Short, Short*)>
      get_diagnostic_{driver(), "SQLGetDiagRec"};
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
