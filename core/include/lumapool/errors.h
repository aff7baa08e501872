// errors.h: what lumapool throws. No message holds a password.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

#include "lumapool/export.h"

namespace lumapool {

/// The base of them all. Any call that allocates may also throw std::bad_alloc.
class LUMAPOOL_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A setting, URL, file or plugin is wrong.
class LUMAPOOL_API ConfigError : public Error {
 public:
  using Error::Error;
};

/// No connection came in time, or a statement or transaction passed its deadline.
class LUMAPOOL_API TimeoutError : public Error {
 public:
  using Error::Error;
};

/// The borrow was refused at once, because `max_waiters` callers already wait.
class LUMAPOOL_API OverloadError : public TimeoutError {
 public:
  using TimeoutError::TimeoutError;
};

/// The borrow's `std::stop_token` was stopped.
class LUMAPOOL_API CancelledError : public Error {
 public:
  using Error::Error;
};

/// The pool is closed, or belongs to the parent of this forked process.
class LUMAPOOL_API PoolClosedError : public Error {
 public:
  using Error::Error;
};

/// A value does not fit the type asked for, or a result has the wrong number of rows or columns.
class LUMAPOOL_API ConversionError : public Error {
 public:
  using Error::Error;
};

/// The program misused the interface: a returned lease, a wrong number of parameters.
class LUMAPOOL_API UsageError : public Error {
 public:
  using Error::Error;
};

/// What a database or its client library reported. Its message may quote the statement's values.
class LUMAPOOL_API DatabaseError : public Error {
 public:
  explicit DatabaseError(const std::string& message, std::string_view sqlstate = {},
                         int vendor_code = 0)
      : Error(message), vendor_code_(vendor_code) {
    sqlstate.copy(sqlstate_.data(), sqlstate_.size() - 1);
  }

  /// Five characters, or empty where the backend gave none.
  [[nodiscard]] std::string sqlstate() const { return sqlstate_.data(); }
  /// The backend's own number for the error, or 0.
  [[nodiscard]] int vendor_code() const noexcept { return vendor_code_; }

 private:
  std::array<char, 6> sqlstate_{};
  int vendor_code_;
};

/// A connection could not be made, or was lost. A statement under way may or may not have run.
class LUMAPOOL_API ConnectionError : public DatabaseError {
 public:
  using DatabaseError::DatabaseError;
};

/// The server refused the credentials.
class LUMAPOOL_API LoginError : public ConnectionError {
 public:
  using ConnectionError::ConnectionError;
};

/// The connection was lost, or time ran out, during COMMIT. Only the data can tell the outcome.
class LUMAPOOL_API CommitUnknownError : public ConnectionError {
 public:
  using ConnectionError::ConnectionError;
};

/// A statement failed. The connection is still good.
class LUMAPOOL_API SqlError : public DatabaseError {
 public:
  using DatabaseError::DatabaseError;
};

/// Bad grammar, or an unknown table, column or routine.
class LUMAPOOL_API SyntaxError : public SqlError {
 public:
  using SqlError::SqlError;
};

/// A unique, foreign-key, check or not-null constraint refused the change.
class LUMAPOOL_API ConstraintError : public SqlError {
 public:
  using SqlError::SqlError;
};

/// A deadlock, serialization failure or schema change: running the transaction again may work.
class LUMAPOOL_API RetryableError : public SqlError {
 public:
  using SqlError::SqlError;
};

/// The server cancelled the statement.
class LUMAPOOL_API StatementCancelledError : public SqlError {
 public:
  using SqlError::SqlError;
};

/// A write met a read-only transaction, connection or server.
class LUMAPOOL_API ReadOnlyError : public SqlError {
 public:
  using SqlError::SqlError;
};

/// An earlier, swallowed failure has doomed the transaction: nothing in it is committed.
class LUMAPOOL_API RolledBackError : public SqlError {
 public:
  using SqlError::SqlError;
};

}  // namespace lumapool
