// client.h: owners of Connector/C's objects, and its errors as Failures.
#pragma once

#include <mysql.h>

#include <memory>

#include "drivers/common/backend.h"
#include "drivers/common/failure.h"

namespace lumapool::drivers::mariadb {

struct Release {
  void operator()(MYSQL* handle) const { mysql_close(handle); }
  void operator()(MYSQL_STMT* handle) const { mysql_stmt_close(handle); }
  void operator()(MYSQL_RES* handle) const { mysql_free_result(handle); }
};

template <typename Handle>
using Owned = std::unique_ptr<Handle, Release>;

inline Failure failure_from(unsigned int number, const char* sqlstate, const char* message) {
  const int code = static_cast<int>(number);
  return {is_mysql_client_error(code) ? LUMAPOOL_ERROR_CONNECTION
                                      : classify(Backend::mysql, sqlstate, code, message),
          message, sqlstate, code};
}

inline Failure last_failure(MYSQL* handle) {
  return failure_from(mysql_errno(handle), mysql_sqlstate(handle), mysql_error(handle));
}

// An error amid a statement's rows is noted on its connection alone.
inline Failure last_failure(MYSQL_STMT* handle) {
  if (mysql_stmt_errno(handle) == 0) return last_failure(handle->mysql);
  return failure_from(mysql_stmt_errno(handle), mysql_stmt_sqlstate(handle),
                      mysql_stmt_error(handle));
}

}  // namespace lumapool::drivers::mariadb
