// statement.cc: sends a statement in one round trip, and walks its results.
#include "drivers/mariadb/statement.h"

#include <mysqld_error.h>

#include <algorithm>
#include <new>
#include <string_view>

namespace lumapool::drivers::mariadb {
namespace {

// A quarter of the smallest max_allowed_packet that a server has by default.
constexpr std::size_t most_bulk_bytes = std::size_t{1} << 20;

bool bind(MYSQL_STMT* statement, MYSQL_BIND* binds, unsigned int array_size) {
  if (is_connector_c()) mysql_stmt_attr_set(statement, STMT_ATTR_ARRAY_SIZE, &array_size);
  return binds == nullptr || mysql_stmt_bind_param(statement, binds) == 0;
}

// Whether it is text that could be read as a number or a time.
bool looks_numeric(const lumapool_value& value) {
  if (value.type != LUMAPOOL_TEXT) return false;
  const std::string_view text(value.data, value.size);
  const auto is_other_letter = [](char letter) {
    const char lower = static_cast<char>(letter | 0x20);
    return lower >= 'a' && lower <= 'z' && lower != 'e' && lower != 't' && lower != 'z';
  };
  return std::ranges::none_of(text, is_other_letter) &&
         text.find_first_of("0123456789") != std::string_view::npos;
}

}  // namespace

Statement::Statement(Wire& connection, const lumapool_statement_text& text, const SqlShape& shape)
    : connection_(connection),
      sql_(text.sql, text.size),
      width_(text.placeholder_count),
      is_write_(shape.is_write()),
      counts_changes_(shape.counts_changes()),
      has_fixed_columns_(shape.has_fixed_columns()),
      asks_for_key_(sql_ == last_key_sql),
      as_text_(asks_for_key_ ||
               (width_ == 0 && !is_write_ && shape.verb != "SELECT" && shape.verb != "CALL")),
      takes_bulk_(connection.has_bulk() && width_ > 0 && is_write_ && !shape.has_returning) {
  connection_.track(prepared_);
}

Statement::~Statement() { connection_.untrack(prepared_); }

// MySQL converts such text to the type that its column had at the prepare, and only then notices an
// ALTER TABLE, so a kept statement would store '007' as '7'.
void Statement::execute(std::span<const lumapool_value> values, lumapool_fetch_mode /*mode*/,
                        lumapool_result& result) {
  if (!connection_.is_mariadb() && std::ranges::any_of(values, looks_numeric)) prepared_.reset();
  run(values, result);
}

void Statement::run(std::span<const lumapool_value> values, lumapool_result& result) {
  MYSQL* handle = connection_.native_handle();
  if (asks_for_key_) sql_ = "SELECT " + std::to_string(mysql_insert_id(handle));
  if (!as_text_) {
    send(values.empty() ? nullptr : parameters_.for_row(values), 0);
  } else if (mysql_real_query(handle, sql_.data(), sql_.size()) != 0) {
    fail(last_failure(handle));
  }
  describe(result);
  if (!has_rows_left_ && counts_changes_) {
    result.changed = static_cast<std::int64_t>(mysql_affected_rows(handle));
  }
}

void Statement::send(MYSQL_BIND* binds, unsigned int array_size) {
  // libmysqlclient would fail a statement whose columns have changed, after it has run.
  if (!has_fixed_columns_ && !is_connector_c()) prepared_.reset();
  MYSQL_STMT* statement = prepared_.get();
  if (statement == nullptr) {
    send_first(binds, array_size);
    return;
  }
  // Connector/C keeps the columns that a statement first had, through any ALTER TABLE, unless it
  // believes that there were none.
  if (!has_fixed_columns_) statement->field_count = 0;
  if (!bind(statement, binds, array_size) || mysql_stmt_execute(statement) != 0) {
    fail(last_failure(statement));
  }
}

void Statement::send_first(MYSQL_BIND* binds, unsigned int array_size) {
  while (true) {
    Owned<MYSQL_STMT> fresh(mysql_stmt_init(connection_.native_handle()));
    if (!fresh) throw std::bad_alloc();
    bool was_prepared = false;
    if (try_first(fresh.get(), binds, array_size, was_prepared)) {
      prepared_ = std::move(fresh);
      return;
    }
    const Failure failure = last_failure(fresh.get());
    // The limit is the whole server's, and a pool's kept statements can reach it.
    const bool refused_unrun =
        failure.vendor_code == ER_MAX_PREPARED_STMT_COUNT_REACHED && !was_prepared;
    fresh.reset();
    if (!refused_unrun || !connection_.drop_prepared()) fail(failure);
  }
}

// Prepares and executes: in one round trip between Connector/C and MariaDB, and otherwise in two.
bool Statement::try_first(MYSQL_STMT* fresh, MYSQL_BIND* binds, unsigned int array_size,
                          bool& was_prepared) {
  if (is_connector_c()) {
    mysql_stmt_attr_set(fresh, STMT_ATTR_PREBIND_PARAMS, &width_);
    const bool ran = bind(fresh, binds, array_size) &&
                     mariadb_stmt_execute_direct(fresh, sql_.data(), sql_.size()) == 0;
    was_prepared = fresh->state != MYSQL_STMT_INITTED;
    return ran;
  }
  was_prepared = mysql_stmt_prepare(fresh, sql_.data(), sql_.size()) == 0;
  if (was_prepared && mysql_stmt_param_count(fresh) != width_) {
    throw Failure(LUMAPOOL_ERROR_USAGE,
                  "the server counts " + std::to_string(mysql_stmt_param_count(fresh)) +
                      " parameters in the statement, and the pool " + std::to_string(width_));
  }
  return was_prepared && bind(fresh, binds, array_size) && mysql_stmt_execute(fresh) == 0;
}

void Statement::describe(lumapool_result& result) {
  MYSQL* handle = connection_.native_handle();
  result_ = &result;
  has_rows_left_ = mysql_field_count(handle) > 0;
  if (!has_rows_left_) return;
  if (as_text_) {
    text_rows_.reset(mysql_use_result(handle));
    if (!text_rows_) fail(last_failure(handle));
    reader_.start(text_rows_.get(), result);
  } else {
    reader_.start(prepared_.get(), result);
  }
}

const lumapool_value* Statement::fetch() {
  if (!has_rows_left_) return nullptr;
  try {
    const lumapool_value* row = as_text_
                                    ? reader_.fetch(text_rows_.get(), connection_.native_handle())
                                    : reader_.fetch(prepared_.get());
    has_rows_left_ = row != nullptr;
    if (has_rows_left_ && is_write_) ++result_->changed;
    return row;
  } catch (const Failure& failure) {
    fail(failure);
  }
}

bool Statement::next_result(lumapool_result& result) {
  MYSQL* handle = connection_.native_handle();
  text_rows_.reset();
  if (result_ == nullptr || mysql_more_results(handle) == 0) {
    result_ = nullptr;
    return false;
  }
  if (as_text_ && mysql_next_result(handle) != 0) fail(last_failure(handle));
  if (!as_text_ && mysql_stmt_next_result(prepared_.get()) != 0) {
    fail(last_failure(prepared_.get()));
  }
  describe(result);
  return true;
}

// Connector/C's own ways to skip rows swallow errors, a lost connection's too.
void Statement::close_result() {
  lumapool_result unread{};
  while (result_ != nullptr) {
    result_ = &unread;
    while (fetch() != nullptr) {
    }
    next_result(unread);
  }
  reader_.release_large_buffers();
}

void Statement::fail(const Failure& failure) {
  result_ = nullptr;
  has_rows_left_ = false;
  text_rows_.reset();
  connection_.fail(failure);
}

std::int64_t Statement::execute_batch(std::span<const lumapool_value> batch, std::size_t rows) {
  std::int64_t changed = 0;
  while (takes_bulk_ && rows > 0) {
    const Run run(batch, width_, most_bulk_bytes);
    if (!send_run(batch, run)) break;
    changed += static_cast<std::int64_t>(mysql_stmt_affected_rows(prepared_.get()));
    batch = batch.subspan(run.rows * width_);
    rows -= run.rows;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    lumapool_result result{};
    // From the first row on, the batch's transaction holds ALTER TABLE off.
    const auto values = batch.subspan(row * width_, width_);
    row == 0 ? execute(values, LUMAPOOL_FETCH_ALL, result) : run(values, result);
    while (fetch() != nullptr) {
    }
    close_result();
    changed += result.changed;
  }
  parameters_ = {};
  return changed;
}

// False, with nothing run, if the server has no bulk form of the statement, as of INSERT SELECT.
bool Statement::send_run(std::span<const lumapool_value> batch, const Run& run) {
  try {
    send(parameters_.for_run(batch, run), run.rows);
  } catch (const Failure& failure) {
    if (failure.vendor_code != ER_UNSUPPORTED_PS) throw;
    takes_bulk_ = false;
  }
  return takes_bulk_;
}

}  // namespace lumapool::drivers::mariadb
