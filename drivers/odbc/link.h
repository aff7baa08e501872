// link.h: a connected SQLHDBC, and its errors as Failures.
#pragma once

#include <sql.h>
#include <sqlext.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "drivers/common/backend.h"
#include "drivers/common/failure.h"
#include "drivers/odbc/source.h"

namespace lumapool::drivers::odbc {

// ODBC passes an attribute's number in place of a pointer.
inline SQLPOINTER as_pointer(std::uintptr_t number) { return reinterpret_cast<SQLPOINTER>(number); }

// ODBC's calls take text that they only read as if they wrote to it.
inline SQLCHAR* as_chars(const std::string& text) {
  return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.c_str()));
}

// Connects in the Link's stead, as Qt's QODBC does: with the wide call, perhaps for version 2 of
// ODBC. Its owner closes the connection after the Link's disconnect().
using Opener = std::function<SQLHDBC()>;

// As the driver of an open connection names itself.
Make make_behind(SQLHDBC connection);

class Link {
 public:
  // An opener, if there is one, connects with the source's connection string.
  Link(const Source& source, const Opener& opener);
  // For an opener that has a connection string of its own.
  explicit Link(const Opener& opener);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { disconnect(); }

  [[nodiscard]] SQLHDBC get() const { return handle_; }
  [[nodiscard]] Make make() const { return make_; }
  [[nodiscard]] Backend backend() const { return backend_; }
  // SQL and names go as UTF-16. After a wide connect, unixODBC would recode narrow ones by locale.
  [[nodiscard]] bool has_wide_calls() const {
    return is_wide_ || (!connection_ && make_ != Make::sqlite);
  }
  [[nodiscard]] bool is_mariadb() const { return is_mariadb_; }
  // Narrow values may be in any encoding unless a Source has chosen it, so they then go as UTF-16.
  [[nodiscard]] bool is_wide() const { return is_wide_; }
  [[nodiscard]] std::string info(SQLUSMALLINT type) const;

  // The sqlite3 object, if its trace hook is free and hears a whole result during the execute.
  [[nodiscard]] void* traceable_sqlite() const { return may_trace_ ? sqlite_database_ : nullptr; }

  // Nothing if the driver does not have the attribute.
  [[nodiscard]] std::optional<SQLUINTEGER> attribute(SQLINTEGER which) const;
  void set_attribute(SQLINTEGER which, SQLUINTEGER value) const;
  [[nodiscard]] bool is_in_autocommit() const;
  void end_transaction(SQLSMALLINT how) const;

  // What the last call on the connection, or on one of its statements, reported.
  [[nodiscard]] Failure failure(SQLSMALLINT type, SQLHANDLE handle) const;
  void check(SQLRETURN status) const;

  // Frees every statement handle with it, and without the DEALLOCATE that freeing one may send.
  void disconnect() noexcept;
  [[nodiscard]] bool is_connected() const { return connected_; }

  std::uint64_t next_serial() { return ++handles_made_; }
  // Names the statement that cancel() stops, or null. cancel() may come from any thread.
  void set_running(SQLHSTMT statement);
  void cancel();

 private:
  template <SQLSMALLINT Type>
  struct Free {
    void operator()(SQLHANDLE handle) const { SQLFreeHandle(Type, handle); }
  };

  void connect(const Source& source);
  void learn_product();

  // Drivers lock their environment, so a shared one would let a frozen call block the others.
  std::unique_ptr<void, Free<SQL_HANDLE_ENV>> environment_;
  std::unique_ptr<void, Free<SQL_HANDLE_DBC>> connection_;  // Null if an opener owns it.
  SQLHDBC handle_ = nullptr;
  Make make_;
  bool is_wide_;
  Backend backend_;
  bool is_mariadb_ = false;  // The server, as against MySQL.
  bool connected_ = false;
  bool may_trace_ = false;
  void* sqlite_database_ = nullptr;
  std::uint64_t handles_made_ = 0;
  std::mutex running_mutex_;
  SQLHSTMT running_ = nullptr;
};

}  // namespace lumapool::drivers::odbc
