// integration.cc: tells the pool of SQL that bypasses its verbs.
#include "lumapool/integration.h"

#include "core/pool/engine.h"
#include "core/pool/loan.h"
#include "core/sql/access.h"

namespace lumapool::integration {

void statement_ran(Lease& lease, std::string_view sql, std::optional<lumapool_error_kind> error) {
  detail::connection_of(lease).note_foreign(sql, error);
}

bool is_lost(const Lease& lease) {
  if (detail::connection_of(lease).link().is_lost()) return true;
  const detail::Member* member = detail::Access::entry(lease)->member;
  return member != nullptr && member->hung_up;
}

bool holds_state(const Lease& lease) {
  return detail::connection_of(lease).executor().footprint().needs_rollback();
}

void log(Pool& pool, LogLevel level, std::string_view line) {
  const auto& engine = detail::Access::engine(pool);
  if (!engine->is_inherited()) engine->log().write(level, line);
}

}  // namespace lumapool::integration
