// batch.cc: sends a Statement's batch in as few round trips as its driver allows.
#include <algorithm>

#include "drivers/common/batch_runs.h"
#include "drivers/odbc/postgres_sql.h"
#include "drivers/odbc/statement.h"

namespace lumapool::drivers::odbc {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 20;
constexpr std::size_t most_folded_parameters = 1000;
constexpr int mysql_has_no_bulk_form = 1295;

// Of each result, where the driver gives one for each row.
std::int64_t sum_of_row_counts(Handle& handle) {
  std::int64_t sum = handle.row_count();
  while (handle.next_result()) sum += handle.row_count();
  return sum;
}

}  // namespace

std::int64_t Statement::execute_batch(std::span<const lumapool_value> batch, std::size_t rows) {
  const std::size_t width = placeholders_.size();
  std::int64_t changed = 0;
  connection_.statement_starts();
  if (link_.backend() == Backend::postgres) batch = connection_.zone().with_offsets(batch);
  for (std::size_t sent = 0; sent < rows;) {
    const auto rest = batch.subspan(sent * width);
    std::size_t count = 0;
    try {
      if (takes_arrays_ && width > 0) count = send_as_one_insert(rest, changed);
      if (takes_arrays_ && width > 0 && count == 0) count = send_as_arrays(rest, changed);
    } catch (const Failure& failure) {
      connection_.statement_failed(failure);
      throw;
    }
    if (count == 0) send_one_row(rest.first(width), changed);
    sent += std::max<std::size_t>(count, 1);
  }
  return changed;
}

// psqlODBC sends an array as a statement for each row, which the server parses and plans anew.
std::size_t Statement::send_as_one_insert(std::span<const lumapool_value> batch,
                                          std::int64_t& changed) {
  if (link_.backend() != Backend::postgres) return 0;
  const std::optional<std::string> head = before_the_only_row(shape_);
  if (!head) return 0;
  const std::size_t width = placeholders_.size();
  const std::size_t most_rows = std::max<std::size_t>(most_folded_parameters / width, 1);
  batch = batch.first(std::min(batch.size(), most_rows * width));
  batch = batch.first(Run(batch, width, most_bytes).rows * width);

  Parameters parameters;
  Handle handle(link_);
  parameters.bind(handle, signature_of(batch), batch);
  handle.execute(*head + rows_with_casts(batch, width));
  changed += handle.row_count();
  return batch.size() / width;
}

std::size_t Statement::send_as_arrays(std::span<const lumapool_value> batch,
                                      std::int64_t& changed) {
  const std::size_t rows = Run(batch, placeholders_.size(), most_bytes).rows;
  batch = batch.first(rows * placeholders_.size());
  Signature signature(placeholders_.size());
  widen(signature, batch);
  Parameters parameters;
  std::vector<SQLUSMALLINT> outcomes(rows, SQL_PARAM_SUCCESS);
  Handle handle(link_);
  if (SQLSetStmtAttr(handle.get(), SQL_ATTR_PARAMSET_SIZE, as_pointer(rows), 0) != SQL_SUCCESS ||
      SQLSetStmtAttr(handle.get(), SQL_ATTR_PARAM_STATUS_PTR, outcomes.data(), 0) != SQL_SUCCESS) {
    takes_arrays_ = false;
    return 0;
  }
  parameters.bind(handle, signature, batch);
  try {
    // ODBC lets a driver report the failure of some rows as a warning.
    if (handle.execute(sql_for(signature)) == SQL_SUCCESS_WITH_INFO &&
        std::ranges::count(outcomes, SQL_PARAM_ERROR) > 0) {
      throw handle.failure();
    }
  } catch (const Failure& failure) {
    if (link_.backend() != Backend::mysql || failure.vendor_code != mysql_has_no_bulk_form) throw;
    takes_arrays_ = false;
    return 0;
  }
  changed += sum_of_row_counts(handle);
  return rows;
}

void Statement::send_one_row(std::span<const lumapool_value> row, std::int64_t& changed) {
  lumapool_result result{};
  try {
    execute(row, LUMAPOOL_FETCH_ALL, result);
    do {
      while (fetch() != nullptr) {
      }
      changed += std::exchange(result, {}).changed;
    } while (next_result(result));
  } catch (const Failure& failure) {
    if (failure.kind != LUMAPOOL_ERROR_CONNECTION) close_result();
    throw;
  }
  close_result();
}

}  // namespace lumapool::drivers::odbc
