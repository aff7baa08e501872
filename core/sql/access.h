// access.h: the library's own way into the public classes.
#pragma once

#include <memory>
#include <utility>

#include "core/sql/cursor.h"
#include "lumapool/pool.h"

namespace lumapool::detail {

struct Access {
  static Lease lease(Entry* entry) noexcept { return Lease(entry); }
  static Entry* entry(const Lease& lease) noexcept { return lease.entry_; }
  static Rows rows(std::shared_ptr<Cursor> cursor) { return Rows(std::move(cursor)); }
  static std::unique_ptr<Pool> pool(std::shared_ptr<Engine> engine) {
    return std::unique_ptr<Pool>(new Pool(Pool::Started(), std::move(engine)));
  }
  static const std::shared_ptr<Engine>& engine(const Pool& pool) { return pool.engine_; }
};

}  // namespace lumapool::detail
