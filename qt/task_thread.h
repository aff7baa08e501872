// task_thread.h: starts the threads of run(). They are QThreads, as tasks expect of Qt.
#pragma once

#include <csignal>
#include <functional>

#include "core/workers/workers.h"

namespace lumapool::qt {

// A Workers::Launch.
lumapool::detail::Workers::Join launch_task_thread(const char* name, std::function<void()> body);

// What those threads block: the same as the thread that first calls this.
const sigset_t& task_signal_mask();

}  // namespace lumapool::qt
