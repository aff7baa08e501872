// login.h: opens the libpq connection that a request asks for.
#pragma once

#include <libpq-fe.h>

#include <memory>

#include "lumapool/driver.h"

namespace lumapool::drivers::postgres {

struct Finish {
  void operator()(PGconn* handle) const { PQfinish(handle); }
};
using Handle = std::unique_ptr<PGconn, Finish>;

// libpq prints them to standard error. A raw handle's user can still set either of its two hooks.
inline void drop_notices(PGconn* handle) {
  PQsetNoticeProcessor(handle, [](void*, const char*) {}, nullptr);
}

// Throws Failure, which never quotes a part of the URL that could be a password.
Handle log_in(const lumapool_connect_request& request);

}  // namespace lumapool::drivers::postgres
