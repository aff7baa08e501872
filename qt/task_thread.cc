#include "qt/task_thread.h"

#include <QThread>
#include <memory>
#include <system_error>
#include <utility>

namespace lumapool::qt {
namespace {

// The application's own code may run as a thread ends. If that hangs, the thread is left to it.
constexpr unsigned long longest_join_ms = 1000;

}  // namespace

lumapool::detail::Workers::Join launch_task_thread(const char* name, std::function<void()> body) {
  std::unique_ptr<QThread> thread(QThread::create([body = std::move(body)] {
    // A pool's worker may have started this one, and a task's QProcess would inherit its mask.
    pthread_sigmask(SIG_SETMASK, &task_signal_mask(), nullptr);
    body();
  }));
  thread->setObjectName(name);
  thread->moveToThread(nullptr);
  thread->start();
  if (!thread->isRunning() && !thread->isFinished()) {
    throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
  }
  return [started = thread.release()] {
    if (started->wait(longest_join_ms)) delete started;
  };
}

const sigset_t& task_signal_mask() {
  static const sigset_t mask = [] {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    return blocked;
  }();
  return mask;
}

}  // namespace lumapool::qt
