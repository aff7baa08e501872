// borrow_memory.h: what a pool costs in memory, idle and in use.
#pragma once

#include "tests/bench/database.h"

namespace lumapool::bench {

void print_memory_table(const Database& database);

}  // namespace lumapool::bench
