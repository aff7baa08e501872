// sqlite_schema.h: keeps QSQLITE from writing past the end of a row.
//
// QSQLITE sizes its first row before the first step. If another connection has added a column,
// SQLite compiles a SELECT * again during that step, and the row no longer fits.
#pragma once

#include "drivers/qtsql/result.h"
#include "drivers/qtsql/sql_text.h"

namespace lumapool::drivers::qtsql {

// Has SQLite load the latest schema, if `sql` needs it. Call it before `sql` is prepared. For a
// SELECT, the result keeps the schema from changing for as long as it lives.
inline Result load_latest_schema(const QSqlDriver& driver, QStringView sql) {
  if (!may_expand_star(sql)) return {};
  Result probe(driver);
  probe(&Member::reset, QStringLiteral("SELECT 1 FROM sqlite_master"));
  // A writer that already reads would not wait for another writer.
  return begins_with(sql, {u"SELECT"}) ? std::move(probe) : Result();
}

}  // namespace lumapool::drivers::qtsql
