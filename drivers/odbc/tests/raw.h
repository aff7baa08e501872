// raw.h: what the odbc plugin's tests share.
#pragma once

#include <gmock/gmock.h>
#include <lumapool/lumapool.h>
#include <lumapool/odbc.h>

#include <cstdint>
#include <string>

#include "tests/support/target.h"

namespace lumapool::test {

/// A pool of one, so that each borrower gets what the last one left.
inline Config config_for(const Login& login, const std::string& more_keywords = "") {
  auto config = login.as<Config>();
  config.url += more_keywords;
  config.maximum_pool_size = 1;
  return config;
}

inline Config config_for(const std::string& route, const std::string& more_keywords = "") {
  return config_for(target(route).login(), more_keywords);
}

template <typename Exception>
auto throws_saying(const std::string& words) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(words));
}

inline void set_attribute(SQLHDBC connection, SQLINTEGER which, std::uintptr_t value) {
  ASSERT_TRUE(
      SQL_SUCCEEDED(SQLSetConnectAttr(connection, which, reinterpret_cast<SQLPOINTER>(value), 0)));
}

/// Runs SQL on a new statement handle, which the caller may forget to free.
inline SQLHSTMT run_raw(SQLHDBC connection, std::string sql) {
  SQLHSTMT statement = nullptr;
  SQLAllocHandle(SQL_HANDLE_STMT, connection, &statement);
  EXPECT_TRUE(
      SQL_SUCCEEDED(SQLExecDirect(statement, reinterpret_cast<SQLCHAR*>(sql.data()), SQL_NTS)))
      << sql;
  return statement;
}

}  // namespace lumapool::test
