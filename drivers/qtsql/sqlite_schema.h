// sqlite_schema.h: keeps QSQLITE from writing past the end of a row.
//
// QSQLITE sizes its first row before the first step. If another connection has added a column,
// SQLite compiles a SELECT * again during that step, and the row no longer fits.
#pragma once

#include "drivers/common/sql_shape.h"
#include "drivers/qtsql/result.h"

namespace lumapool::drivers::qtsql {

inline bool needs_latest_schema(const SqlShape& shape) {
  return shape.has_wildcard && (shape.verb == "SELECT" || shape.has_returning);
}

// Has SQLite load the latest schema, if a statement needs it. Call it before the prepare. For a
// SELECT, the result keeps the schema from changing for as long as it lives.
inline Result load_latest_schema(const QSqlDriver& driver, const SqlShape& shape) {
  if (!needs_latest_schema(shape)) return {};
  Result probe(driver);
  probe(&Member::reset, QStringLiteral("SELECT 1 FROM sqlite_master"));
  // A writer that already reads would not wait for another writer.
  if (shape.verb != "SELECT") probe(&Member::detachFromResultSet);
  return probe;
}

// Whether that has waited out the busy timeout. The statement must then fail too: it would wait
// again, and for a writer that may be changing the schema.
inline bool has_met_a_lock(const Result& probe) {
  constexpr int sqlite_busy = 5;
  constexpr int primary_code = 0xff;
  return probe &&
         (probe(&Member::lastError).nativeErrorCode().toInt() & primary_code) == sqlite_busy;
}

}  // namespace lumapool::drivers::qtsql
