// entry.cc: the sqlite plugin's exported function.
#include "drivers/common/plugin.h"
#include "drivers/sqlite/statement.h"

const lumapool_driver* lumapool_driver_entry() {
  using namespace lumapool::drivers;
  return Plugin<sqlite::Connection, sqlite::Statement>::table("sqlite");
}
