// corners_logins.cc: connects with each bare client library.
#include <fmt/format.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <sql.h>
#include <sqlext.h>
#include <sqlite3.h>

#include <stdexcept>

#include "tests/bench/corners_clients.h"

namespace lumapool::bench {
namespace {

using test::Server;

void check(bool succeeded, const test::Target& route) {
  if (!succeeded) throw std::runtime_error("the bare client cannot connect on " + route.name);
}

RawHandle log_in_to_sqlite(const test::Target& route) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open(after_scheme(route).c_str(), &opened);
  RawHandle handle(opened, sqlite3_close);
  check(code == SQLITE_OK, route);
  return handle;
}

RawHandle log_in_to_postgres(const test::Target& route) {
  PGconn* opened = PQsetdbLogin(nullptr, nullptr, nullptr, nullptr, route.login().url.c_str(),
                                Server::username, Server::password);
  RawHandle handle(opened, PQfinish);
  check(PQstatus(opened) == CONNECTION_OK, route);
  return handle;
}

RawHandle log_in_to_mariadb(const test::Target& route) {
  MYSQL* opened = mysql_init(nullptr);
  RawHandle handle(opened, mysql_close);
  check(mysql_real_connect(opened, "127.0.0.1", Server::username, Server::password,
                           Server::database, route.shared_server().port(), nullptr, 0) != nullptr,
        route);
  return handle;
}

RawHandle log_in_by_odbc(const test::Target& route) {
  SQLHENV environment = nullptr;
  SQLHDBC opened = nullptr;
  SQLAllocHandle(SQL_HANDLE_ENV, nullptr, &environment);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ODBC passes numbers so.
  SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, reinterpret_cast<void*>(SQL_OV_ODBC3), 0);
  SQLAllocHandle(SQL_HANDLE_DBC, environment, &opened);
  RawHandle handle(opened, [environment](SQLHDBC connection) {
    SQLDisconnect(connection);
    SQLFreeHandle(SQL_HANDLE_DBC, connection);
    SQLFreeHandle(SQL_HANDLE_ENV, environment);
  });
  std::string address = odbc_address(route);
  check(SQL_SUCCEEDED(SQLDriverConnect(opened, nullptr, reinterpret_cast<SQLCHAR*>(address.data()),
                                       SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT)),
        route);
  return handle;
}

}  // namespace

std::string after_scheme(const test::Target& route) {
  const std::string url = route.login().url;
  return url.substr(url.find(':') + 1);
}

std::string odbc_address(const test::Target& route) {
  std::string password = Server::password;
  password.insert(password.find('}'), "}");  // Between braces, a closing one is doubled.
  return fmt::format("{};UID={};PWD={{{}}}", after_scheme(route), Server::username, password);
}

RawHandle log_in(const test::Target& route) {
  if (route.plugin == "sqlite") return log_in_to_sqlite(route);
  if (route.plugin == "postgres") return log_in_to_postgres(route);
  if (route.plugin == "mariadb") return log_in_to_mariadb(route);
  return log_in_by_odbc(route);
}

void reset(const test::Target& route, RawHandle& handle) {
  if (route.backend == test::Backend::postgres) {
    client_on(route.plugin, handle.get())->execute("DISCARD ALL");
  } else if (route.plugin == "mariadb") {
    check(mysql_reset_connection(static_cast<MYSQL*>(handle.get())) == 0, route);
  } else {
    handle = nullptr;
    handle = log_in(route);
  }
}

}  // namespace lumapool::bench
