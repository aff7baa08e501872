// handle.h: an owned SQLHSTMT, whose calls throw Failure.
#pragma once

#include <cstdint>
#include <string>

#include "drivers/odbc/link.h"

namespace lumapool::drivers::odbc {

class Handle {
 public:
  explicit Handle(Link& link);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  [[nodiscard]] SQLHSTMT get() const { return handle_; }
  // The driver's own handle, which unixODBC wraps.
  [[nodiscard]] const void* of_driver() const;
  // Unlike its address, never that of an earlier handle on the link.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] Link& link() const { return link_; }

  void prepare(const std::string& sql);
  // These return SQL_SUCCESS_WITH_INFO where the driver does.
  SQLRETURN execute();
  SQLRETURN execute(const std::string& sql);
  bool next_result();
  [[nodiscard]] std::int64_t row_count() const;
  [[nodiscard]] std::size_t rows_in_cursor() const;
  void close_cursor() const { check(SQLFreeStmt(handle_, SQL_CLOSE)); }

  // False for SQL_NO_DATA.
  bool check(SQLRETURN status) const {  // NOLINT(modernize-use-nodiscard)
    if (!SQL_SUCCEEDED(status) && status != SQL_NO_DATA) throw failure();
    return status != SQL_NO_DATA;
  }
  [[nodiscard]] Failure failure() const { return link_.failure(SQL_HANDLE_STMT, handle_); }

 private:
  template <typename Call>
  SQLRETURN cancellable(const Call& call);
  template <typename Narrow, typename Wide>
  SQLRETURN send(const std::string& sql, Narrow narrow, Wide wide);

  Link& link_;
  std::uint64_t serial_;
  SQLHSTMT handle_ = nullptr;
};

}  // namespace lumapool::drivers::odbc
