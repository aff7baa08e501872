// statement.cc: the rule for which values a kept statement may take.
#include "qt/statement.h"

#include <limits>

namespace lumapool::qt {
namespace {

// These numbers are fixed in every PostgreSQL server's pg_type.
enum Oid : unsigned {
  boolean = 16,
  bytea = 17,
  int8 = 20,
  int2 = 21,
  int4 = 23,
  text = 25,
  float8 = 701,
  varchar = 1043,
  date = 1082,
  time = 1083,
  timestamptz = 1184,
  numeric = 1700,
  uuid = 2950,
};

bool holds_integer(unsigned type, qlonglong value) {
  constexpr qlonglong exact_in_double = 1LL << std::numeric_limits<double>::digits;
  return type == int8 || type == numeric || (type == int4 && std::in_range<std::int32_t>(value)) ||
         (type == int2 && std::in_range<std::int16_t>(value)) ||
         (type == float8 && -exact_in_double <= value && value <= exact_in_double);
}

// The server casts a value to the parameter's type first, and the column may have changed since
// from date to timestamp, or from integer to numeric.
bool holds(unsigned type, const QVariant& value) {
  if (ResultState::isVariantNull(value)) return true;
  switch (value.typeId()) {
    case QMetaType::Short:
    case QMetaType::UShort:
    case QMetaType::Int:
    case QMetaType::UInt:
    case QMetaType::Long:
    case QMetaType::LongLong:
      return holds_integer(type, value.toLongLong());
    case QMetaType::ULong:
    case QMetaType::ULongLong:  // As QPSQL reads a bigint.
      return value.toLongLong() >= 0 && holds_integer(type, value.toLongLong());
    case QMetaType::Double:
      return type == float8 || type == numeric;
    case QMetaType::Bool:
      return type == boolean;
    case QMetaType::QString:
      return type == text || type == varchar;
    case QMetaType::QByteArray:
      return type == bytea;
    case QMetaType::QDate:
      return type == date;
    case QMetaType::QTime:
      return type == time;
    case QMetaType::QDateTime:
      return type == timestamptz;
    case QMetaType::QUuid:
      return type == uuid;
    default:
      return false;
  }
}

}  // namespace

Parse::Parse(const ResultState& state)
    : sql(state.sql),
      executed_sql(state.executedQuery),
      indexes(state.indexes),
      holders(state.holders),
      named_values(state.values.size()),
      is_select(state.isSel) {}

void Parse::restore(ResultState& state) const {
  state.clear();
  state.sql = sql;
  state.executedQuery = executed_sql;
  state.indexes = indexes;
  state.holders = holders;
  state.values.resize(named_values);
  state.isSel = is_select;
}

bool Statement::takes(const QVariantList& values) const {
  // With too few values, QMYSQL would send those of the last run.
  if (value_count >= 0 && values.size() != value_count) return false;
  for (qsizetype index = 0; index < std::ssize(parameter_types); ++index) {
    if (!holds(parameter_types[index], values.value(index))) return false;
  }
  return true;
}

}  // namespace lumapool::qt
