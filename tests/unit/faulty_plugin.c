/* faulty_plugin.c: shared objects that the loader must refuse, chosen by the macro FAULT. */
#include "lumapool/driver.h"

#if FAULT != 0
const lumapool_driver* lumapool_driver_entry(void) {
  static const lumapool_driver from_the_future = {.struct_size = sizeof(lumapool_driver),
                                                  .abi_version = 99};
  static const lumapool_driver too_short = {.struct_size = 16,
                                            .abi_version = LUMAPOOL_DRIVER_ABI_VERSION};
  return FAULT == 1 ? &from_the_future : &too_short;
}
#endif
