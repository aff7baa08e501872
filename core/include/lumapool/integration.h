// integration.h: for libraries that run SQL through a lease's raw handle, as lumapool::qt does.
// By telling the pool what they run, they can take the handle with leaves_state_unchanged and
// still get cleaning when it is needed. Each call throws UsageError on an empty lease.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lumapool/driver.h"
#include "lumapool/pool.h"

namespace lumapool::integration {

/// Call it just before `sql` runs, for the pool's statistics. statement_ran() must follow.
LUMAPOOL_API void statement_starts(Lease& lease, std::string_view sql);

/// Call it when `sql` has run, with the kind of its error if it failed. Transactions begun and
/// ended through the client library are told as "BEGIN", "COMMIT" and "ROLLBACK". Never blocks.
LUMAPOOL_API void statement_ran(Lease& lease, std::string_view sql,
                                std::optional<lumapool_error_kind> error = std::nullopt,
                                std::int64_t rows_changed = 0, std::string_view sqlstate = {});

/// Adds the rows that were read from a result of `sql` to the pool's statistics.
LUMAPOOL_API void rows_read(Lease& lease, std::string_view sql, std::uint64_t count);

/// Whether the server has hung up, or a connection error was met. Sends nothing.
LUMAPOOL_API bool is_lost(const Lease& lease);
/// Whether another connection would differ from this one: a transaction is open, or state changed.
LUMAPOOL_API bool holds_state(const Lease& lease);

/// The lease of the calling thread's innermost pool.transaction, or null.
LUMAPOOL_API Lease* current_transaction(Pool& pool);

/// Writes a line to the pool's log.
LUMAPOOL_API void log(Pool& pool, LogLevel level, std::string_view line);

}  // namespace lumapool::integration
