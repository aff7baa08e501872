// odbc.h: the raw handle of a connection to an odbc: URL.
#pragma once

#include <sql.h>
#include <sqlext.h>

#include "lumapool/lease.h"

namespace lumapool::odbc {

/// Valid while the lease lasts, as are the statement handles made from it; do not disconnect it.
/// The connection is rolled back and reset afterwards, unless `use` is `leaves_state_unchanged`.
/// Throws UsageError if the lease is empty or another plugin's.
/// One thread at a time may use the two. No time limit or statistic covers calls on the handle.
inline SQLHDBC handle(Lease& lease, HandleUse use = HandleUse::may_change_state) {
  return lease.native_handle("odbc", use);
}

}  // namespace lumapool::odbc
