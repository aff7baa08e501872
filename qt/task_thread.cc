#include "qt/task_thread.h"

#include <QThread>
#include <algorithm>
#include <memory>
#include <system_error>
#include <utility>

namespace lumapool::qt {

lumapool::detail::Workers::Join launch_task_thread(const char* name, std::function<void()> body) {
  std::unique_ptr<QThread> thread(QThread::create(std::move(body)));
  thread->setObjectName(name);
  thread->start();
  if (!thread->isRunning() && !thread->isFinished()) {
    throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
  }
  return [started = thread.release()](lumapool::detail::TimePoint deadline) {
    const lumapool::detail::Duration left =
        std::max(deadline - lumapool::detail::monotonic_now(), lumapool::detail::Duration::zero());
    if (!started->wait(QDeadlineTimer(left))) return false;
    delete started;
    return true;
  };
}

}  // namespace lumapool::qt
