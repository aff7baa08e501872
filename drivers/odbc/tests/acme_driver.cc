// acme_driver.cc: a driver and a product that the plugin has never heard of.
//
// It is psqlODBC under another name: unixODBC finds every other function in that dependency.
#include <dlfcn.h>
#include <sql.h>

#include <cstdio>

SQLRETURN SQLGetInfo(SQLHDBC connection, SQLUSMALLINT type, SQLPOINTER value, SQLSMALLINT room,
                     SQLSMALLINT* size) {
  if (type == SQL_DBMS_NAME) {
    *size = static_cast<SQLSMALLINT>(std::snprintf(static_cast<char*>(value), room, "Acme"));
    return SQL_SUCCESS;
  }
  static void* const psqlodbc = dlopen("psqlodbcw.so", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<decltype(&SQLGetInfo)>(dlsym(psqlodbc, "SQLGetInfo"))(connection, type,
                                                                                value, room, size);
}
