// mysql_statement.cc: writes the script that runs a statement, and reads its results.
#include "drivers/qtsql/mysql_statement.h"

#include <QScopeGuard>
#include <QStringList>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace lumapool::drivers::qtsql {
namespace {

constexpr std::size_t longest_decimal = 65;

QString variable(std::size_t index) { return "@lumapool_" + QString::number(index); }

// No sql_mode or character set gives hex digits another meaning.
QString hex_literal(QByteArrayView bytes) {
  const QByteArray hex = QByteArray::fromRawData(bytes.data(), bytes.size()).toHex();
  return "X'" + QString::fromLatin1(hex) + u'\'';
}

QString text_literal(QByteArrayView text) {
  const bool is_plain = !text.empty() && std::ranges::all_of(text, [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '\'' && letter != '\\';
  });
  return "_utf8mb4 " + (is_plain ? u'\'' + QString::fromLatin1(text) + u'\'' : hex_literal(text));
}

QString real_literal(double value, std::size_t index) {
  if (!std::isfinite(value)) refuse_parameter(index, "is not finite, which MySQL cannot store");
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific);
  return text.data();
}

QString literal(const lumapool_value& value, std::size_t index) {
  if (value.type == LUMAPOOL_NULL) return "NULL";
  if (value.type == LUMAPOOL_REAL) return real_literal(value.real, index);
  if (value.type == LUMAPOOL_BOOL || value.type == LUMAPOOL_INTEGER) {
    return QString::number(value.integer);
  }
  const std::string_view bytes(value.data, value.size);
  if (value.type == LUMAPOOL_BLOB) return hex_literal(bytes);
  const QString text = exact_string(bytes, "parameter " + std::to_string(index + 1));
  // A decimal that came as text would be compared as a double.
  const bool is_number =
      value.type == LUMAPOOL_DECIMAL && bytes.size() <= longest_decimal &&
      bytes.find_first_not_of("0123456789.", bytes.starts_with('-')) == bytes.npos;
  return is_number ? text : text_literal(bytes);
}

lumapool_type type_of(const QSqlField& column) {
  switch (column.metaType().id()) {
    case QMetaType::QByteArray:
      return LUMAPOOL_BLOB;
    case QMetaType::QString:
    case QMetaType::Double:
    case QMetaType::QDate:
    case QMetaType::QDateTime:
      return LUMAPOOL_TEXT;
    default:
      return LUMAPOOL_INTEGER;
  }
}

}  // namespace

MysqlStatement::MysqlStatement(Client& client, const MysqlRowCalls& calls,
                               const lumapool_statement_text& text)
    : client_(&client),
      calls_(&calls),
      sql_(exact_string({text.sql, text.size}, "the statement")),
      shape_({text.sql, text.size}, Backend::mysql) {
  if (text.placeholder_count == 0) return;
  QStringList variables;
  for (std::size_t index = 0; index < text.placeholder_count; ++index) variables << variable(index);
  clear_variables_ = "SET " + variables.join(" = NULL, ") + " = NULL";
  after_values_ = "@lumapool_sql = " + text_literal(std::string_view(text.sql, text.size)) +
                  "; PREPARE lumapool FROM @lumapool_sql; EXECUTE lumapool USING " +
                  variables.join(", ") + "; " + clear_variables_;
}

QString MysqlStatement::script(Values parameters) const {
  QString text = "SET ";
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    text += variable(index) + " = " + literal(parameters[index], index) + ", ";
  }
  return text + after_values_;
}

void MysqlStatement::execute(Values parameters, lumapool_fetch_mode /*mode*/,
                             lumapool_result& result) {
  result_ = Result(client_->driver());
  client_->check(result_, !result_(&Member::reset, parameters.empty() ? sql_ : script(parameters)));
  if (!parameters.empty()) {
    variables_set_ = true;
    advance();  // To PREPARE's result,
    advance();  // and to EXECUTE's.
  }
  describe(result);
  if (shape_.is_write() || (shape_.counts_changes() && result.column_count == 0)) {
    result.changed = std::max(result_(&Member::numRowsAffected), 0);
  }
}

bool MysqlStatement::advance() {
  const bool has_next = result_(&Member::nextResult);
  client_->check(result_);
  if (!has_next) variables_set_ = false;
  return has_next;
}

void MysqlStatement::describe(lumapool_result& result) {
  const QSqlRecord columns = result_(&Member::record);
  names_.describe(columns, result);
  rows_ = pointer_in(result_.handle());
  cells_.resize(result.column_count);
  types_.clear();
  for (int column = 0; column < columns.count(); ++column) {
    types_.push_back(type_of(columns.field(column)));
  }
}

const lumapool_value* MysqlStatement::fetch() {
  char** row = calls_->fetch_row(rows_);
  if (row == nullptr) return nullptr;
  const unsigned long* sizes = calls_->fetch_lengths(rows_);
  for (std::size_t column = 0; column < cells_.size(); ++column) {
    lumapool_value& cell = cells_[column];
    cell.data = row[column];
    cell.size = sizes[column];
    cell.type = cell.data == nullptr ? LUMAPOOL_NULL : types_[column];
    if (cell.type == LUMAPOOL_INTEGER &&
        std::from_chars(cell.data, cell.data + cell.size, cell.integer).ec != std::errc()) {
      cell.type = LUMAPOOL_TEXT;  // Unsigned, and too large.
    }
  }
  return cells_.data();
}

// Only a CALL has further results, and those without rows are its status and the script's end.
bool MysqlStatement::next_result(lumapool_result& result) {
  while (result_(&Member::isActive) && advance()) {
    if (!result_(&Member::isSelect)) continue;
    describe(result);
    return true;
  }
  return false;
}

void MysqlStatement::close_result() {
  const auto finish = qScopeGuard([this] {
    result_ = Result();
    if (std::exchange(variables_set_, false)) {  // The script was cut short.
      Result(client_->driver())(&Member::reset, clear_variables_);
    }
  });
  while (result_ && result_(&Member::isActive) && advance()) continue;
}

}  // namespace lumapool::drivers::qtsql
