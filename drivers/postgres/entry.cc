// entry.cc: the postgres plugin's exported function.
#include "drivers/common/plugin.h"
#include "drivers/postgres/statement.h"

const lumapool_driver* lumapool_driver_entry() {
  using namespace lumapool::drivers;
  return Plugin<postgres::Connection, postgres::Statement>::table("postgres");
}
