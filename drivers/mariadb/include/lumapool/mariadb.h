// mariadb.h: the raw handle of a connection to a mariadb: or mysql: URL.
#pragma once

#include <mysql.h>

#include "lumapool/lease.h"

namespace lumapool::mariadb {

/// Valid while the lease lasts; do not close it. The connection is reset afterwards, unless `use`
/// is `leaves_state_unchanged`. Throws UsageError if the lease is empty or another plugin's.
/// One thread at a time may use the two. No time limit or statistic covers calls on the handle.
inline MYSQL* handle(Lease& lease, HandleUse use = HandleUse::may_change_state) {
  return static_cast<MYSQL*>(lease.native_handle("mariadb", use));
}

}  // namespace lumapool::mariadb
