// task_threads.h: the threads of run(), which can be given a job under a pool's lock.
//
// Not Qt's global pool: a task holds a connection, and must not queue behind those that want one.
#pragma once

#include <QThreadPool>
#include <atomic>
#include <functional>
#include <mutex>

namespace lumapool::qt {

// Never to be destroyed, as a thread of its own may outlast the application.
class TaskThreads {
 public:
  TaskThreads();

  // Waits for no other thread.
  void start(std::function<void()> job);
  // Gives the jobs a while to finish. Until the next one, no thread then calls into Qt.
  void stop();
  [[nodiscard]] static bool is_this_thread();

 private:
  void end_idle_threads_later();
  bool end_threads_if_idle();

  QThreadPool threads_;
  std::atomic<bool> is_stopped_{true};
  std::atomic<bool> look_is_due_{false};
  std::mutex ending_;  // Held while threads are joined.
};

}  // namespace lumapool::qt
