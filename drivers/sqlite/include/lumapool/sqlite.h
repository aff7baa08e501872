// sqlite.h: the raw handle of a connection to an sqlite: URL.
#pragma once

#include <sqlite3.h>

#include "lumapool/lease.h"

namespace lumapool::sqlite {

/// Valid while the lease lasts; do not close it. The connection is replaced afterwards, unless
/// `use` is `leaves_state_unchanged`. Throws UsageError if the lease is empty or another plugin's.
/// One thread at a time may use the two. No time limit or statistic covers calls on the handle.
inline sqlite3* handle(Lease& lease, HandleUse use = HandleUse::may_change_state) {
  return static_cast<sqlite3*>(lease.native_handle("sqlite", use));
}

}  // namespace lumapool::sqlite
