// shop.cc: a pool on a DSN from odbc.ini, with verbs and with ODBC's own calls.
#include <lumapool/lumapool.h>
#include <lumapool/odbc.h>

#include <iostream>
#include <stdexcept>
#include <string>

namespace {

void check(SQLRETURN status) {
  if (!SQL_SUCCEEDED(status)) throw std::runtime_error("an ODBC call failed");
}

// Code written before the pool. It turns autocommit off, and neither commits nor frees its handle.
void careless_restock(SQLHDBC connection) {
  check(SQLSetConnectAttr(connection, SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF, 0));
  SQLHSTMT statement = nullptr;
  check(SQLAllocHandle(SQL_HANDLE_STMT, connection, &statement));
  SQLCHAR sql[] = "UPDATE item SET stock = 1000";
  check(SQLExecDirect(statement, sql, SQL_NTS));
}

std::string product_of(lumapool::Pool& pool) {
  lumapool::Lease lease = pool.acquire();
  SQLHDBC connection = lumapool::odbc::handle(lease, lumapool::leaves_state_unchanged);
  char name[64] = "";
  check(SQLGetInfo(connection, SQL_DBMS_NAME, name, sizeof name, nullptr));
  return name;
}

}  // namespace

int main() {
  lumapool::Pool pool({.url = "odbc:shop", .maximum_pool_size = 1});
  pool.execute("CREATE TABLE item (name VARCHAR(40), stock INTEGER)");
  pool.execute("INSERT INTO item VALUES (?, ?)", "crème brûlée", 12);
  std::cout << "connected to " << product_of(pool) << '\n';

  {
    lumapool::Lease lease = pool.acquire();
    careless_restock(lumapool::odbc::handle(lease));
  }  // Rolled back and cleaned here, on one of the pool's threads.

  std::cout << "in stock: " << pool.query_value<int>("SELECT stock FROM item") << '\n';
  pool.execute("DROP TABLE item");
}
