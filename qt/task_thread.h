// task_thread.h: starts the threads of run(). They are QThreads, as tasks expect of Qt.
#pragma once

#include <functional>

#include "core/workers/workers.h"

namespace lumapool::qt {

// A Workers::Launch.
lumapool::detail::Workers::Join launch_task_thread(const char* name, std::function<void()> body);

}  // namespace lumapool::qt
