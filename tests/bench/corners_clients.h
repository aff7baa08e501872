// corners_clients.h: each client library, running any statement with no pool in the way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tests/support/target.h"

namespace lumapool::bench {

enum class Bytes : std::uint8_t { text, blob };

/// Runs with its one parameter, reads every cell, and returns the sum of their lengths.
using BareStatement = std::function<std::size_t(const std::string& parameter)>;

class AnyClient {
 public:
  virtual ~AnyClient() = default;
  /// `sql` has one `?`. Its parameter and its columns are all of the given kind.
  virtual BareStatement prepare(const std::string& sql, Bytes kind) = 0;
  /// The library's quickest way to run a statement with a parameter once.
  virtual std::size_t run_once(const std::string& sql, const std::string& parameter) {
    return prepare(sql, Bytes::text)(parameter);
  }
  /// For SQL with no parameter and no rows.
  virtual void execute(const char* sql) = 0;
};

using RawHandle = std::shared_ptr<void>;

/// Connects with the client library of the sqlite, postgres, mariadb or odbc plugin.
RawHandle log_in(const test::Target& route);
/// The route's URL from its first colon on, which for SQLite is the file.
std::string after_scheme(const test::Target& route);
/// The ODBC connection string of a route through ODBC or QODBC, with its login.
std::string odbc_address(const test::Target& route);
/// The library's quickest way to a connection with no state, which may be to open another.
void reset(const test::Target& route, RawHandle& handle);

/// Works on the raw handle of the sqlite, postgres, mariadb or odbc plugin, and does not own it.
std::unique_ptr<AnyClient> client_on(std::string_view plugin, void* handle);

}  // namespace lumapool::bench
