// entry.cc: the qtsql plugin's exported function.
#include "drivers/common/plugin.h"
#include "drivers/qtsql/connection.h"

const lumapool_driver* lumapool_driver_entry() {
  using namespace lumapool::drivers;
  return Plugin<qtsql::Connection, qtsql::Statement>::table("qtsql");
}
