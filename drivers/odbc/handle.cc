// handle.cc: makes a statement handle's calls, in the connection's encoding.
#include "drivers/odbc/handle.h"

#include <algorithm>

#include "drivers/odbc/utf16.h"

namespace lumapool::drivers::odbc {

Handle::Handle(Link& link) : link_(link), serial_(link.next_serial()) {
  link_.check(SQLAllocHandle(SQL_HANDLE_STMT, link_.get(), &handle_));
}

Handle::~Handle() {
  if (link_.is_connected()) SQLFreeHandle(SQL_HANDLE_STMT, handle_);
}

const void* Handle::of_driver() const {
  SQLHSTMT inner = handle_;
  link_.check(SQLGetInfo(link_.get(), SQL_DRIVER_HSTMT, &inner, sizeof inner, nullptr));
  return inner;
}

template <typename Call>
SQLRETURN Handle::cancellable(const Call& call) {
  link_.set_running(handle_);
  const SQLRETURN status = call();
  link_.set_running(nullptr);
  check(status);
  return status;
}

template <typename Narrow, typename Wide>
SQLRETURN Handle::send(const std::string& sql, Narrow narrow, Wide wide) {
  if (sql.size() < shortest_odbc_statement) return send(sql + ' ', narrow, wide);
  if (link_.has_wide_calls()) {
    std::string text = to_utf16(sql + '\0');
    return cancellable(
        [&] { return wide(handle_, reinterpret_cast<SQLWCHAR*>(text.data()), SQL_NTS); });
  }
  return cancellable([&] { return narrow(handle_, as_chars(sql), SQL_NTS); });
}

void Handle::prepare(const std::string& sql) { send(sql, SQLPrepare, SQLPrepareW); }

SQLRETURN Handle::execute(const std::string& sql) {
  return send(sql, SQLExecDirect, SQLExecDirectW);
}

SQLRETURN Handle::execute() {
  return cancellable([&] { return SQLExecute(handle_); });
}

bool Handle::next_result() {
  return cancellable([&] { return SQLMoreResults(handle_); }) != SQL_NO_DATA;
}

std::size_t Handle::rows_in_cursor() const {
  SQLLEN count = 0;
  if (!SQL_SUCCEEDED(SQLGetDiagField(SQL_HANDLE_STMT, handle_, 0, SQL_DIAG_CURSOR_ROW_COUNT, &count,
                                     0, nullptr))) {
    throw failure();
  }
  return count;
}

std::int64_t Handle::row_count() const {
  SQLLEN count = 0;
  check(SQLRowCount(handle_, &count));
  return std::max<SQLLEN>(count, 0);
}

}  // namespace lumapool::drivers::odbc
