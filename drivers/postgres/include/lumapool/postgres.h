// postgres.h: the raw handle of a connection to a postgresql:// URL.
#pragma once

#include <libpq-fe.h>

#include "lumapool/lease.h"

namespace lumapool::postgres {

/// Valid while the lease lasts; do not close it. The connection is reset afterwards, unless `use`
/// is `leaves_state_unchanged`. Throws UsageError if the lease is empty or another plugin's.
/// One thread at a time may use the two. No time limit or statistic covers calls on the handle.
inline PGconn* handle(Lease& lease, HandleUse use = HandleUse::may_change_state) {
  return static_cast<PGconn*>(lease.native_handle("postgres", use));
}

}  // namespace lumapool::postgres
