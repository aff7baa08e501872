// integration.cc: tells the pool of SQL that bypasses its verbs.
#include "lumapool/integration.h"

#include "core/pool/engine.h"
#include "core/pool/loan.h"
#include "core/sql/access.h"

namespace lumapool::integration {
namespace {

// Null unless statistics are kept and the executor is the borrower's to use.
detail::Executor* metered(const Lease& lease) {
  const detail::Connection& connection = detail::connection_of(lease);
  if (connection.is_inherited() || connection.link().is_lost()) return nullptr;
  return connection.executor().meter().is_on() ? &connection.executor() : nullptr;
}

}  // namespace

void statement_starts(Lease& lease, std::string_view sql) {
  if (detail::Executor* executor = metered(lease))
    executor->meter().start(executor->figures_of(sql));
}

void rows_read(Lease& lease, std::string_view sql, std::uint64_t count) {
  detail::Executor* executor = count > 0 ? metered(lease) : nullptr;
  if (executor != nullptr) executor->meter().add_rows(*executor->figures_of(sql), count);
}

void statement_ran(Lease& lease, std::string_view sql, std::optional<lumapool_error_kind> error,
                   std::int64_t rows_changed, std::string_view sqlstate) {
  if (detail::Executor* executor = metered(lease)) {
    detail::Meter& meter = executor->meter();
    meter.count_rows(rows_changed);
    error ? meter.fail(*error, sqlstate) : meter.finish();
  }
  detail::connection_of(lease).note_foreign(sql, error);
}

bool is_lost(const Lease& lease) {
  if (detail::connection_of(lease).link().is_lost()) return true;
  const detail::Member* member = detail::Access::entry(lease)->member;
  return member != nullptr && member->hung_up;
}

bool holds_state(const Lease& lease) {
  detail::Connection& connection = detail::connection_of(lease);
  return connection.time_limit().left_a_worker_behind() ||
         connection.executor().footprint().needs_rollback();
}

void log(Pool& pool, LogLevel level, std::string_view line) {
  const auto& engine = detail::Access::engine(pool);
  if (!engine->is_inherited()) engine->log().write(level, line);
}

}  // namespace lumapool::integration
