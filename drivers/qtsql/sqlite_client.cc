// sqlite_client.cc: what QSQLITE needs beyond Qt's own interface.
#include <QScopeGuard>
#include <algorithm>
#include <cmath>
#include <utility>

#include "drivers/common/sqlite_decimal.h"
#include "drivers/qtsql/sqlite_canceller.h"
#include "drivers/qtsql/sqlite_schema.h"
#include "drivers/qtsql/stock_driver.h"
#include "drivers/qtsql/variant_statement.h"

namespace lumapool::drivers::qtsql {
namespace {

bool is_long_decimal(const lumapool_value& value) {
  return value.type == LUMAPOOL_DECIMAL && !fits_numeric_column({value.data, value.size});
}

bool row_rounds(const Result& row, const lumapool_value& parameter) {
  if (!is_long_decimal(parameter)) return false;
  const std::string_view decimal(parameter.data, parameter.size);
  bool has_rounded = false;
  for (int column = row(&Member::record).count(); column-- > 0;) {
    const QVariant cell = row(&Member::data, column);
    if (cell.typeId() == QMetaType::Double || cell.typeId() == QMetaType::LongLong) {
      has_rounded = has_rounded || is_rounding_of(decimal, cell.toDouble());
    } else if (cell.toString() == QString::fromUtf8(decimal)) {
      return false;
    }
  }
  return has_rounded;
}

class SqliteStatement final : public VariantStatement {
 public:
  SqliteStatement(Client& client, const lumapool_statement_text& text)
      : VariantStatement(client, text),
        client_(&client),
        kept_(text.kept != 0 && shape().has_fixed_columns()) {}

  void execute(Values parameters, lumapool_fetch_mode mode, lumapool_result& description) override {
    const bool has_long_decimal = std::ranges::any_of(parameters, is_long_decimal);
    if (has_long_decimal && shape().is_write()) rehearse(parameters);
    const Result schema = kept_ ? Result() : latest_schema(shape());
    VariantStatement::execute(parameters, mode, description);
  }

 private:
  Result latest_schema(const SqlShape& statement) const {  // NOLINT(modernize-use-nodiscard)
    Result probe = load_latest_schema(client_->driver(), statement);
    if (has_met_a_lock(probe)) client_->check(probe);
    return probe;
  }

  // Writes, looks at what was stored, and takes it back. Throws if a decimal lost digits.
  void rehearse(Values parameters) const {
    const QString shown = sql() + (shape().has_returning ? "\n, *" : "\nRETURNING *");
    latest_schema(SqlShape(shown.toStdString(), Backend::sqlite));
    client_->run("SAVEPOINT lumapool_decimal");
    const auto take_back = qScopeGuard([this] {
      const Result undo(client_->driver());  // These fail only if SQLite has rolled back already.
      undo(&Member::reset, "ROLLBACK TO lumapool_decimal");
      undo(&Member::reset, "RELEASE lumapool_decimal");
    });
    const Result trial(client_->driver());
    trial(&Member::setForwardOnly, true);
    if (!trial(&Member::prepare, shown)) return;  // The real one will say why.
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      trial.bind(static_cast<int>(index), variant_of(parameters[index], index));
    }
    client_->check(trial, !trial(&Member::exec));
    while (trial.next_row()) {
      for (const lumapool_value& parameter : parameters) {
        if (row_rounds(trial, parameter)) refuse_rounded_decimal();
      }
    }
  }

  [[nodiscard]] bool can_be_kept() const override { return kept_; }

  [[nodiscard]] QVariant variant_of(const lumapool_value& value, std::size_t index) const override {
    if (value.type == LUMAPOOL_REAL && std::isnan(value.real)) {
      refuse_parameter(index, "is NaN, which SQLite would turn into NULL");
    }
    if (value.type == LUMAPOOL_BLOB) {  // It is unbound before the caller's memory goes.
      return QByteArray::fromRawData(value.data, static_cast<qsizetype>(value.size));
    }
    QVariant variant = VariantStatement::variant_of(value, index);
    if (value.type != LUMAPOOL_TEXT) return variant;
    // QSQLITE speaks UTF-16, from which SQLite takes a byte order mark, and into which it puts
    // U+FFFD for the two last characters of the first plane.
    const QString text = variant.toString();
    if (std::cmp_equal(text.size(), value.size)) return variant;  // It is ASCII.
    if (text.contains(QChar(0xFFFE)) || text.contains(QChar(0xFFFF))) {
      refuse_parameter(index, "holds U+FFFE or U+FFFF, which QSQLITE cannot read back");
    }
    return text.startsWith(QChar::ByteOrderMark) ? QVariant(text.front() + text) : variant;
  }

  const Client* client_;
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
    // A cancel may have rolled back a transaction that the borrower still counts on.
    if (!in_autocommit_ || canceller_.has_cancelled()) return LUMAPOOL_TRANSACTION_UNKNOWN;
    return in_autocommit_(handle_) != 0 ? LUMAPOOL_TRANSACTION_NONE : LUMAPOOL_TRANSACTION_OPEN;
  }

  // The session has more to undo than the transaction.
  void rollback() override { session().rollback(); }

  void cancel() override { canceller_.cancel(); }
  [[nodiscard]] bool can_heed_cancel() const override { return canceller_.can_heed(); }
  void heed_cancel(bool on) override { canceller_.heed(on); }

 private:
  void* handle_ = pointer_in(driver().handle());
  ClientFunction<int(void*)> in_autocommit_{driver(), "sqlite3_get_autocommit"};
  SqliteCanceller canceller_{driver(), handle_};
};

}  // namespace

std::unique_ptr<Client> sqlite_client(QSqlDriver& driver) {
  return std::make_unique<SqliteClient>(driver);
}

}  // namespace lumapool::drivers::qtsql
