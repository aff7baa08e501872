// sqlite_client.cc: what QSQLITE needs beyond Qt's own interface.
#include <cmath>

#include "drivers/qtsql/sqlite_schema.h"
#include "drivers/qtsql/stock_driver.h"
#include "drivers/qtsql/variant_statement.h"

namespace lumapool::drivers::qtsql {
namespace {

class SqliteStatement final : public VariantStatement {
 public:
  SqliteStatement(Client& client, const lumapool_statement_text& text)
      : VariantStatement(client, text),
        driver_(&client.driver()),
        kept_(text.kept != 0 && !may_expand_star(sql())) {}

  void execute(Values parameters, lumapool_fetch_mode mode, lumapool_result& description) override {
    const Result schema = kept_ ? Result() : load_latest_schema(*driver_, sql());
    VariantStatement::execute(parameters, mode, description);
  }

 private:
  [[nodiscard]] bool can_be_kept() const override { return kept_; }

  [[nodiscard]] QVariant variant_of(const lumapool_value& value, std::size_t index) const override {
    if (value.type == LUMAPOOL_REAL && std::isnan(value.real)) {
      refuse_parameter(index, "is NaN, which SQLite would turn into NULL");
    }
    QVariant variant = VariantStatement::variant_of(value, index);
    if (value.type != LUMAPOOL_TEXT) return variant;
    // QSQLITE speaks UTF-16, from which SQLite takes a byte order mark, and into which it puts
    // U+FFFD for the two last characters of the first plane.
    const QString text = variant.toString();
    if (text.contains(QChar(0xFFFE)) || text.contains(QChar(0xFFFF))) {
      refuse_parameter(index, "holds U+FFFE or U+FFFF, which QSQLITE cannot read back");
    }
    return text.startsWith(QChar::ByteOrderMark) ? QVariant(text.front() + text) : variant;
  }

  const QSqlDriver* driver_;
  bool kept_;
};

// Some builds of Qt have SQLite inside the driver, where its functions are out of reach.
class SqliteClient final : public Client {
 public:
  explicit SqliteClient(QSqlDriver& stock) : Client(stock, Backend::sqlite) {}

  std::unique_ptr<ClientStatement> prepare(const lumapool_statement_text& text) override {
    return std::make_unique<SqliteStatement>(*this, text);
  }

  lumapool_transaction_state transaction_state() override {
    if (!in_autocommit_) return LUMAPOOL_TRANSACTION_UNKNOWN;
    return in_autocommit_(handle_) != 0 ? LUMAPOOL_TRANSACTION_NONE : LUMAPOOL_TRANSACTION_OPEN;
  }

  // The session has more to undo than the transaction.
  void rollback() override { session().rollback(); }

  void cancel() override {
    if (interrupt_) interrupt_(handle_);
  }

 private:
  void* handle_ = pointer_in(driver().handle());
  ClientFunction<int(void*)> in_autocommit_{driver(), "sqlite3_get_autocommit"};
  ClientFunction<void(void*)> interrupt_{driver(), "sqlite3_interrupt"};
};

}  // namespace

std::unique_ptr<Client> sqlite_client(QSqlDriver& driver) {
  return std::make_unique<SqliteClient>(driver);
}

}  // namespace lumapool::drivers::qtsql
