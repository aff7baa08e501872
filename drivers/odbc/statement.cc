// statement.cc: runs a statement, keeps it prepared where that is safe, and walks its results.
#include "drivers/odbc/statement.h"

#include <utility>

#include "drivers/odbc/postgres_sql.h"
#include "drivers/odbc/sqlite_database.h"
#include "drivers/odbc/sqlite_sql.h"

namespace lumapool::drivers::odbc {
namespace {

// PostgreSQL refuses a kept statement whose columns have changed. Other drivers go on describing
// the old ones.
bool may_keep(const SqlShape& shape, Backend backend) {
  return backend == Backend::postgres || shape.has_fixed_columns();
}

// SQLite gains nothing from arrays. MariaDB's driver has a bulk form of these three on its own
// server; of anything else it goes on with the next row after one has ended the transaction.
bool takes_arrays(const SqlShape& shape, const Link& link) {
  if (!shape.is_write() || shape.has_returning || link.backend() == Backend::sqlite) return false;
  return link.backend() != Backend::mysql || (link.make() == Make::mariadb && link.is_mariadb() &&
                                              !shape.has_with_clause && shape.verb != "DELETE");
}

bool may_set_zone(const SqlShape& shape) {
  return (shape.verb != "SELECT" && !shape.is_write()) ||
         mentions(shape.without_comments, {"set_config"});
}

// MariaDB's driver takes a routine's body for a script, and crashes when asked for its next result.
bool has_one_result(const SqlShape& shape, Make make) {
  return make == Make::sqlite || (make == Make::mariadb && shape.verb == "CREATE");
}

bool is_query(const SqlShape& shape) { return shape.verb == "SELECT" || shape.verb == "VALUES"; }

// SQLite's rows are known by their statement's text, in which the driver replaces escapes.
bool is_recorded(const SqlShape& shape, const Link& link) {
  return link.traceable_sqlite() != nullptr && !shape.has_escape &&
         (is_query(shape) || shape.is_write());
}

}  // namespace

Statement::Statement(Connection& connection, const lumapool_statement_text& text)
    : connection_(connection),
      link_(connection.link()),
      sql_(text.sql, text.size),
      placeholders_(text.placeholders, text.placeholders + text.placeholder_count),
      shape_(sql_, link_.backend()),
      is_write_(shape_.is_write()),
      may_keep_(text.kept != 0 && may_keep(shape_, link_.backend())),
      takes_arrays_(takes_arrays(shape_, link_)),
      may_set_zone_(may_set_zone(shape_)),
      has_one_result_(has_one_result(shape_, link_.make())),
      is_recorded_(is_recorded(shape_, link_)),
      confuses_psqlodbc_(link_.make() == Make::psqlodbc && shape_.rolls_back_all()),
      signature_(placeholders_.size()) {
  check_odbc_parameter_count(placeholders_.size());
}

void Statement::execute(std::span<const lumapool_value> values, lumapool_fetch_mode /*mode*/,
                        lumapool_result& result) {
  connection_.statement_starts();
  try {
    if (link_.backend() == Backend::sqlite) {
      if (is_write_) refuse_rounded_decimals(values);
      send_to_sqlite(values, result);
    } else {
      if (link_.backend() == Backend::postgres) values = connection_.zone().with_offsets(values);
      if (may_set_zone_) connection_.zone().forget();
      send(values);
      describe(result);
      if (confuses_psqlodbc_) first_row(link_, settle_psqlodbc_after_rollback);
    }
  } catch (const Failure& failure) {
    fail(failure, values);
  }
  count_changes(result);
}

// Values of other types than the kept statement's go unprepared, and leave it as it is.
void Statement::send(std::span<const lumapool_value> values) {
  const bool fits = may_keep_ && !conflicts(signature_, values);
  if (fits && widen(signature_, values)) {
    stage_ = Stage::new_to_server;
    kept_.reset();
  }
  if (fits && stage_ == Stage::worth_preparing) prepare();
  if (fits && stage_ == Stage::prepared) {
    running_ = &*kept_;
    parameters_.bind(*kept_, signature_, values);
    kept_->execute();
    return;
  }
  const Signature exact = signature_of(values);
  send_once(sql_for(exact), exact, values);
  if (fits && stage_ == Stage::new_to_server) stage_ = Stage::worth_preparing;
}

void Statement::send_once(const std::string& sql, const Signature& signature,
                          std::span<const lumapool_value> values) {
  running_ = &once_.emplace(link_);
  if (is_write_ && !is_recorded_ && link_.make() == Make::sqlite) {
    // Under StepAPI, a write that starts with WITH would otherwise wait for a fetch to run it.
    once_->check(
        SQLSetStmtAttr(once_->get(), SQL_ATTR_CURSOR_TYPE, as_pointer(SQL_CURSOR_STATIC), 0));
  }
  parameters_.bind(*once_, signature, values);
  once_->execute(sql);
}

void Statement::prepare() {
  stage_ = Stage::new_to_server;  // If it throws.
  kept_.emplace(link_).prepare(sql_for(signature_));
  const bool is_safe =
      link_.backend() != Backend::postgres || keeps_text_as_text(*kept_, signature_);
  stage_ = is_safe ? Stage::prepared : Stage::never_prepared;
  if (!is_safe) kept_.reset();
}

// Only a query with fixed columns is kept, as the driver would go on describing the old ones. It
// describes them before the first step, which is when SQLite learns of another connection's ALTER
// TABLE.
void Statement::send_to_sqlite(std::span<const lumapool_value> values, lumapool_result& result) {
  if (shape_.has_wildcard) first_row(link_, "SELECT 1 FROM sqlite_master LIMIT 0");
  if (is_recorded_) return send_recorded(values, result);
  if (may_keep_ && !sqlite_sql_.empty()) {
    cursor_.describe_again(result);
    send(values);
    return;
  }
  const std::string sql = sqlite_statement(shape_);
  if (!is_query(shape_)) {
    send_once(sql, signature_of(values), values);
    describe(result);
    return;
  }
  running_ = &once_.emplace(link_);
  once_->prepare(sql);
  describe(result);
  cursor_.expect_tagged_cells();
  sqlite_sql_ = sqlite_tagged_query(sql, result.column_count);
  send(values);
}

void Statement::send_recorded(std::span<const lumapool_value> values, lumapool_result& result) {
  if (sqlite_sql_.empty()) sqlite_sql_ = sqlite_statement(shape_, may_keep_ && !values.empty());
  const bool is_described = stage_ != Stage::new_to_server;
  {
    const SqliteRows::Recording recording(recorded_, link_.traceable_sqlite(), sqlite_sql_);
    send(values);
  }
  is_described ? cursor_.describe_again(result) : describe(result);
  recorded_.start_reading(result.column_count > 0 ? running_->rows_in_cursor() : 0);
}

std::string Statement::sql_for(const Signature& signature) const {
  if (!sqlite_sql_.empty()) return sqlite_sql_;
  if (link_.backend() != Backend::postgres) return sql_;
  return with_casts(sql_, shape_, placeholders_, signature);
}

void Statement::describe(lumapool_result& result) {
  cursor_.describe(*running_, result);
  if (link_.make() == Make::psqlodbc && cursor_.has_column_of(SQL_TYPE_TIMESTAMP)) {
    connection_.zone().refuse_shifted_columns(*running_, result);
  }
}

void Statement::fail(Failure failure, std::span<const lumapool_value> values) {
  if (link_.backend() == Backend::postgres && kept_ && !once_ &&
      may_have_outdated_types(failure, signature_, values)) {
    failure.kind = LUMAPOOL_ERROR_STALE;
  }
  connection_.statement_failed(failure);
  throw Failure(failure);
}

// fetch() counts the changes of a write that returns rows.
void Statement::count_changes(lumapool_result& result) {
  const bool is_first = std::exchange(result_, &result) == nullptr;
  if (result.column_count > 0) return;
  if (is_recorded_) {
    result.changed = sqlite_calls().changes(link_.traceable_sqlite());
  } else if (link_.backend() == Backend::sqlite && is_write_ &&
             (shape_.has_with_clause || shape_.has_returning)) {
    result.changed = std::stoll(first_row(link_, "SELECT changes()").at(0));
  } else if (link_.backend() == Backend::other || (is_first && shape_.counts_changes())) {
    result.changed = running_->row_count();
  }
}

const lumapool_value* Statement::fetch() {
  const lumapool_value* row = is_recorded_ ? recorded_.next() : cursor_.fetch(*running_);
  if (row != nullptr && is_write_) ++result_->changed;
  return row;
}

bool Statement::next_result(lumapool_result& result) {
  if (has_one_result_ || !running_->next_result()) return false;
  describe(result);
  count_changes(result);
  return true;
}

void Statement::close_result() {
  result_ = nullptr;
  cursor_.release_large_buffers();
  recorded_.release_large_buffer();
  parameters_.release_large_buffers();
  if (const Handle* ran = std::exchange(running_, nullptr)) ran->close_cursor();
  once_.reset();
}

}  // namespace lumapool::drivers::odbc
