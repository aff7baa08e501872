// query.cc: `lumapool query`. Runs SQL on one connection, and prints each of its results.
#include <fmt/format.h>
#include <lumapool/inspect.h>

#include "cli/commands.h"
#include "cli/results.h"
#include "cli/target.h"
#include "cli/terminal.h"

namespace lumapool::cli {

void query(const Config& config, const std::string& sql, bool as_json) {
  Pool pool(with_size(config, 1));
  Lease lease = pool.acquire();
  Rows rows = lease.query(sql);
  if (inspect::in_transaction(lease)) {
    throw UsageError(
        "the SQL leaves a transaction open, so it was rolled back; end it with COMMIT");
  }
  if (rows.column_names().empty()) {
    if (as_json) return print_json_of_changes(rows.rows_changed());
    return fmt::print("{} changed\n", counted(rows.rows_changed(), "row"));
  }
  const auto print = as_json ? print_json : print_table;
  try {
    for (print(rows); rows.next_result(); print(rows)) {
      if (!as_json) fmt::print("\n");
    }
  } catch (const Error&) {
    if (as_json) fmt::print("\n");  // The array stays open, so that no reader takes it for whole.
    throw;
  }
}

}  // namespace lumapool::cli
