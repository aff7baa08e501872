// entry.cc: the odbc plugin's exported function.
#include "drivers/common/plugin.h"
#include "drivers/odbc/statement.h"

const lumapool_driver* lumapool_driver_entry() {
  using namespace lumapool::drivers;
  return Plugin<odbc::Connection, odbc::Statement>::table("odbc");
}
