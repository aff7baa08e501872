// statement.cc: binds, steps and reads an SQLite statement.
#include "drivers/sqlite/statement.h"

#include <cmath>
#include <cstring>
#include <new>
#include <utility>

#include "drivers/common/failure.h"
#include "drivers/common/sql_shape.h"

namespace lumapool::drivers::sqlite {
namespace {

void read_cell(sqlite3_value* value, lumapool_value& cell) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) {
    cell.type = LUMAPOOL_INTEGER;
    cell.integer = sqlite3_value_int64(value);
  } else if (type == SQLITE_FLOAT) {
    cell.type = LUMAPOOL_REAL;
    cell.real = sqlite3_value_double(value);
  } else if (type == SQLITE_NULL) {
    cell.type = LUMAPOOL_NULL;
  } else {
    cell.type = type == SQLITE_TEXT ? LUMAPOOL_TEXT : LUMAPOOL_BLOB;
    // Asking for the size makes text UTF-8. Asking for text would copy it, to add a NUL.
    cell.size = sqlite3_value_bytes(value);
    cell.data = static_cast<const char*>(cell.size > 0 ? sqlite3_value_blob(value)
                                                       : sqlite3_value_text(value));
    if (cell.data == nullptr) throw std::bad_alloc();
  }
}

}  // namespace

// Compiling waits for execute, as that is when some PRAGMAs take effect.
Statement::Statement(Connection& connection, const lumapool_statement_text& text)
    : connection_(&connection),
      sql_(text.sql, text.size),
      parameter_count_(static_cast<int>(text.placeholder_count)),
      kept_(text.kept != 0) {
  const std::string verb = verb_of(sql_, Backend::sqlite);
  is_about_busy_timeout_ = verb == "PRAGMA" && mentions(sql_, {"busy_timeout"});
  // sqlite3_changes keeps the count of the last such statement, whatever has run since.
  counts_changes_ = is_write(verb);
}

void Statement::execute(std::span<const lumapool_value> parameters, lumapool_fetch_mode /*mode*/,
                        lumapool_result& result) {
  get_ready(result);
  bind(parameters);
  if (writes_) connection_->give_way();
  if (step()) position_ = Position::before_first_row;
  describe();
}

const lumapool_value* Statement::fetch() {
  if (position_ == Position::at_end || (position_ == Position::on_row && !step())) return nullptr;
  position_ = Position::on_row;
  for (int column = 0; lumapool_value & cell : row_) {
    read_cell(sqlite3_column_value(compiled_.get(), column++), cell);
  }
  return row_.data();
}

void Statement::close_result() {
  if (std::exchange(position_, Position::at_end) != Position::at_end) {
    connection_->stop(compiled_.get());
  } else {
    sqlite3_reset(compiled_.get());
  }
  if (std::exchange(binds_callers_bytes_, false)) sqlite3_clear_bindings(compiled_.get());
  decimal_guard_.reset();
}

std::int64_t Statement::execute_batch(std::span<const lumapool_value> batch, std::size_t rows) {
  const std::size_t width = parameter_count_;
  std::int64_t changed = 0;
  lumapool_result result{};
  get_ready(result);
  try {
    for (std::size_t row = 0; row < rows; ++row) {
      bind(batch.subspan(row * width, width));
      if (row == 0 && writes_) connection_->give_way();  // The batch's transaction keeps the lock.
      while (step()) continue;
      sqlite3_reset(compiled_.get());
      decimal_guard_.reset();
      changed += result.changed;
    }
  } catch (const Failure&) {
    close_result();
    throw;
  }
  close_result();
  return changed;
}

void Statement::get_ready(lumapool_result& result) {
  if (is_about_busy_timeout_) {
    connection_->expose_busy_timeout();
  } else {
    connection_->adopt_busy_timeout();
  }
  if (!compiled_) compile();
  writes_ = sqlite3_stmt_readonly(compiled_.get()) == 0;
  result_ = &result;
}

void Statement::compile() {
  std::string_view rest = sql_;
  Compiled compiled = connection_->compile(rest, kept_);
  if (!compiled || !verb_of(rest, Backend::sqlite).empty()) {
    throw Failure(LUMAPOOL_ERROR_SYNTAX, "SQLite does not read this text as one statement");
  }
  // SQLite would take NULL for a parameter that nobody binds.
  const int count = sqlite3_bind_parameter_count(compiled.get());
  for (int number = 1; number <= count; ++number) {
    const char* name = sqlite3_bind_parameter_name(compiled.get(), number);
    if (name != nullptr || count != parameter_count_) {
      throw Failure(LUMAPOOL_ERROR_USAGE,
                    "the statement has a parameter that only SQLite knows, such as @name or "
                    "$name; write ? or :name");
    }
  }
  compiled_ = std::move(compiled);
}

void Statement::bind(std::span<const lumapool_value> parameters) {
  bool has_decimal = false;
  for (int number = 0; const lumapool_value& value : parameters) {
    bind(++number, value);
    has_decimal |= value.type == LUMAPOOL_DECIMAL;
  }
  if (has_decimal && writes_) guard_long_decimals(parameters);
}

void Statement::bind(int number, const lumapool_value& value) {
  sqlite3_stmt* statement = compiled_.get();
  binds_callers_bytes_ |= value.type >= LUMAPOOL_TEXT;
  int code = SQLITE_OK;
  switch (value.type) {
    case LUMAPOOL_NULL:
      code = sqlite3_bind_null(statement, number);
      break;
    case LUMAPOOL_BOOL:
    case LUMAPOOL_INTEGER:
      code = sqlite3_bind_int64(statement, number, value.integer);
      break;
    case LUMAPOOL_REAL:
      if (std::isnan(value.real)) {
        throw Failure(LUMAPOOL_ERROR_CONVERSION, "parameter " + std::to_string(number) +
                                                     " is NaN, which SQLite would turn into NULL");
      }
      code = sqlite3_bind_double(statement, number, value.real);
      break;
    case LUMAPOOL_BLOB:
      code = sqlite3_bind_blob64(statement, number, value.data, value.size, SQLITE_STATIC);
      break;
    default:
      code = sqlite3_bind_text64(statement, number, value.data, value.size, SQLITE_STATIC,
                                 SQLITE_UTF8);
  }
  if (code != SQLITE_OK) {
    throw Failure(classify(Backend::sqlite, {}, code, {}),
                  "parameter " + std::to_string(number) + ": " + sqlite3_errstr(code), {}, code);
  }
}

void Statement::guard_long_decimals(std::span<const lumapool_value> parameters) {
  std::vector<std::string_view> long_decimals;
  for (const lumapool_value& value : parameters) {
    if (value.type == LUMAPOOL_DECIMAL && !fits_numeric_column({value.data, value.size})) {
      long_decimals.emplace_back(value.data, value.size);
    }
  }
  if (!long_decimals.empty()) decimal_guard_.emplace(*connection_, std::move(long_decimals));
}

bool Statement::step() {
  position_ = Position::at_end;  // Also if it throws.
  if (connection_->step(compiled_.get())) return true;
  if (counts_changes_) result_->changed = sqlite3_changes64(connection_->handle());
  if (decimal_guard_) decimal_guard_->keep();
  return false;
}

// SQLite compiles a statement again, in its first step, once the schema has changed.
void Statement::describe() {
  const int version = sqlite3_stmt_status(compiled_.get(), SQLITE_STMTSTATUS_REPREPARE, 0);
  if (version != described_version_) {
    names_.resize(sqlite3_column_count(compiled_.get()));
    row_.resize(names_.size());
    for (int column = 0; lumapool_text & name : names_) {
      name.data = sqlite3_column_name(compiled_.get(), column++);
      if (name.data == nullptr) throw std::bad_alloc();
      name.size = std::strlen(name.data);
    }
    described_version_ = version;
  }
  result_->column_count = names_.size();
  result_->column_names = names_.data();
}

}  // namespace lumapool::drivers::sqlite
