// variant_statement.cc: binds and reads QVariants, and refuses those that would not be exact.
#include "drivers/qtsql/variant_statement.h"

#include <QDateTime>
#include <QStringDecoder>
#include <QStringEncoder>
#include <algorithm>
#include <optional>

#include "drivers/common/buffers.h"

namespace lumapool::drivers::qtsql {
namespace {

constexpr int qt_fraction_digits = 3;

bool is_temporal(QMetaType type) {
  return type.id() == QMetaType::QDate || type.id() == QMetaType::QTime ||
         type.id() == QMetaType::QDateTime;
}

// Nothing unless the text is UTF-8.
std::optional<QString> exact_string(std::string_view text) {
  if (text.empty()) return QString(0, QChar());  // A null QString would be bound as NULL.
  QStringDecoder decoder(QStringDecoder::Utf8,
                         QStringDecoder::Flag::Stateless | QStringDecoder::Flag::ConvertInitialBom);
  QString decoded = decoder(QByteArrayView(text.data(), static_cast<qsizetype>(text.size())));
  if (decoder.hasError()) return std::nullopt;
  return decoded;
}

QString exact_sql(const lumapool_statement_text& text) {
  if (std::optional<QString> sql = exact_string({text.sql, text.size})) return *std::move(sql);
  throw Failure(LUMAPOOL_ERROR_CONVERSION, "the statement is not UTF-8 text; pass bytes as a blob");
}

// The buffer only grows, so that most cells allocate nothing.
void encode(const QString& text, QByteArray& buffer, lumapool_value& cell) {
  QStringEncoder encoder(QStringEncoder::Utf8, QStringEncoder::Flag::Stateless);
  const qsizetype room = encoder.requiredSpace(text.size());
  if (buffer.size() <= room) buffer = QByteArray(room + 1, Qt::Uninitialized);
  char* start = buffer.data();
  cell.type = LUMAPOOL_TEXT;
  cell.data = start;
  cell.size = encoder.appendToBuffer(start, text) - start;
}

QVariant temporal_variant(const lumapool_value& value, std::size_t index) {
  const QDate epoch(1970, 1, 1);
  if (value.type == LUMAPOOL_DATE) return epoch.addDays(value.integer);
  if (value.integer % 1000 != 0) refuse_parameter(index, "has microseconds, which Qt would drop");
  const qint64 milliseconds = value.integer / 1000;
  if (value.type == LUMAPOOL_TIME) {
    return QTime::fromMSecsSinceStartOfDay(static_cast<int>(milliseconds));
  }
  return QDateTime::fromMSecsSinceEpoch(milliseconds).toUTC();
}

}  // namespace

void refuse_parameter(std::size_t index, const std::string& why) {
  throw Failure(LUMAPOOL_ERROR_CONVERSION, "parameter " + std::to_string(index + 1) + " " + why);
}

VariantStatement::VariantStatement(Client& client, const lumapool_statement_text& text)
    : client_(&client),
      sql_(exact_sql(text)),
      shape_({text.sql, text.size}, client.backend()),
      parameter_count_(static_cast<qsizetype>(text.placeholder_count)) {}

void VariantStatement::execute(Values parameters, lumapool_fetch_mode /*mode*/,
                               lumapool_result& result) {
  if (!prepared_) {
    has_run_ = false;
    result_ = Result(client_->driver());
    result_(&Member::setForwardOnly, true);
    result_(&Member::setNumericalPrecisionPolicy, QSql::HighPrecision);
    if (!parameters.empty() || can_be_kept()) prepare();
  }
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    result_.bind(static_cast<int>(index), variant_of(parameters[index], index));
  }
  const bool ran = prepared_ ? result_(&Member::exec) : result_(&Member::reset, sql_);
  prepared_ = prepared_ && ran;  // Some drivers give the statement up when it fails.
  if (!ran || !has_run_) {
    client_->check(result_, !ran);
    learn_columns();  // A statement is kept only if they never change.
    has_run_ = true;
  }
  describe(result);
}

// Qt's placeholder parser knows no comments, so it runs only for a driver that cannot take a ?.
void VariantStatement::prepare() {
  if (client_->driver().hasFeature(QSqlDriver::PreparedQueries) &&
      client_->driver().hasFeature(QSqlDriver::PositionalPlaceholders)) {
    client_->check(result_, !result_(&Member::prepare, sql_));
  } else {
    const bool has_other_marks = sql_.count(u'?') != parameter_count_;
    if (!has_other_marks) client_->check(result_, !result_(&Member::savePrepare, sql_));
    if (has_other_marks || result_(&Member::boundValueCount) != 0) {
      throw Failure(LUMAPOOL_ERROR_USAGE,
                    "Qt's driver would take a ? or :name in a string or comment for a parameter");
    }
  }
  prepared_ = true;
}

QVariant VariantStatement::variant_of(const lumapool_value& value, std::size_t index) const {
  switch (value.type) {
    case LUMAPOOL_NULL:
      return QVariant(QMetaType::fromType<QString>());
    case LUMAPOOL_BOOL:
      return value.integer != 0;
    case LUMAPOOL_INTEGER:
      return qlonglong{value.integer};
    case LUMAPOOL_REAL:
      return value.real;
    case LUMAPOOL_BLOB:
      return QByteArray(value.data, static_cast<qsizetype>(value.size));
    case LUMAPOOL_TEXT:
    case LUMAPOOL_DECIMAL:
      break;
    default:  // The backends that we know read every digit of a time that comes as text.
      if (client_->backend() == Backend::other) return temporal_variant(value, index);
  }
  std::optional<QString> text = exact_string({value.data, value.size});
  if (!text) refuse_parameter(index, "is not UTF-8 text; pass bytes as a blob");
  return *text;
}

void VariantStatement::learn_columns() {
  columns_ = result_(&Member::isSelect) ? result_(&Member::record) : QSqlRecord();
  names_.clear();
  states_.clear();
  for (int column = 0; column < columns_.count(); ++column) {
    const QSqlField field = columns_.field(column);
    const QByteArray& name =
        states_.emplace_back(Column{field.name().toUtf8(), is_temporal(field.metaType()), {}}).name;
    names_.push_back({name.constData(), static_cast<std::size_t>(name.size())});
  }
  cells_.resize(names_.size());
}

void VariantStatement::describe(lumapool_result& result) {
  description_ = &result;
  result.column_count = names_.size();
  result.column_names = names_.data();
  if (names_.empty()) count_changes();
}

void VariantStatement::count_changes() {
  if (is_write_ || (counts_changes_ && names_.empty()))
    description_->changed = std::max(result_(&Member::numRowsAffected), 0);
}

const lumapool_value* VariantStatement::fetch() {
  if (!result_.next_row()) {
    client_->check(result_);
    count_changes();
    return nullptr;
  }
  for (int column = 0; lumapool_value & cell : cells_) read(column++, cell);
  return cells_.data();
}

QVariant VariantStatement::temporal_cell(int column, const QSqlField& field) const {
  QVariant cell = result_(&Member::data, column);
  if (cell.isNull()) return cell;
  if (field.precision() > qt_fraction_digits) {
    throw Failure(LUMAPOOL_ERROR_CONVERSION, "Qt would cut column '" + field.name().toStdString() +
                                                 "' to milliseconds; cast it to text in the query");
  }
  if (field.metaType().id() == QMetaType::QDate) return cell.toDate().toString(Qt::ISODate);
  if (field.metaType().id() == QMetaType::QTime) return cell.toTime().toString(Qt::ISODateWithMs);
  return cell.toDateTime().toString(Qt::ISODateWithMs);
}

void VariantStatement::read(int column, lumapool_value& cell) {
  Column& state = states_[column];
  const QVariant value = state.is_temporal ? temporal_cell(column, columns_.field(column))
                                           : result_(&Member::data, column);
  switch (value.isNull() ? QMetaType::Nullptr : value.typeId()) {
    case QMetaType::Nullptr:
      cell.type = LUMAPOOL_NULL;
      return;
    case QMetaType::Bool:
    case QMetaType::Short:
    case QMetaType::UShort:
    case QMetaType::Int:
    case QMetaType::UInt:
    case QMetaType::LongLong:
      cell.type = value.typeId() == QMetaType::Bool ? LUMAPOOL_BOOL : LUMAPOOL_INTEGER;
      cell.integer = value.toLongLong();
      return;
    case QMetaType::Double:
      cell.type = LUMAPOOL_REAL;
      cell.real = value.toDouble();
      return;
    case QMetaType::QByteArray:
      cell.type = LUMAPOOL_BLOB;
      state.bytes = value.toByteArray();
      cell.data = state.bytes.constData();
      cell.size = state.bytes.size();
      return;
    default:
      encode(value.toString(), state.bytes, cell);
  }
}

bool VariantStatement::next_result(lumapool_result& result) {
  if (!client_->driver().hasFeature(QSqlDriver::MultipleResultSets)) return false;
  const bool has_next = result_(&Member::nextResult);
  client_->check(result_);
  if (!has_next) return false;
  learn_columns();
  describe(result);
  return true;
}

void VariantStatement::close_result() {
  for (Column& state : states_) release_if_large(state.bytes);
  prepared_ = prepared_ && can_be_kept();
  if (!prepared_) {
    result_ = Result();
    return;
  }
  result_(&Member::detachFromResultSet);
  for (int index = 0; index < parameter_count_; ++index) result_.bind(index, {});
}

}  // namespace lumapool::drivers::qtsql
