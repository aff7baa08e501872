// diagnosis.h: puts into words why a borrow is not being served.
#pragma once

#include <source_location>
#include <string>

#include "core/platform/clock.h"
#include "lumapool/monitor.h"

namespace lumapool::detail {

// "orders.cc:42"
std::string show_place(const std::source_location& place);
// "250 ms", "3.2 s"
std::string show_elapsed(Duration length);

// Every connection is lent, and to a thread that waits for another.
bool is_deadlocked(const Snapshot& pool);
std::string explain_deadlock(const Snapshot& pool);
std::string explain_shortage(const Snapshot& pool);

}  // namespace lumapool::detail
