#include "qt/task_threads.h"

#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

namespace lumapool::qt {
namespace {

constexpr int most_threads = 4096;
constexpr int longest_wait_at_exit_ms = 2000;
constexpr std::chrono::seconds between_looks{1};

thread_local bool is_task_thread = false;

}  // namespace

TaskThreads::TaskThreads() {
  threads_.setMaxThreadCount(most_threads);
  // To restart an expired thread, Qt would wait for its last destructors, which may need the lock.
  threads_.setExpiryTimeout(-1);
  threads_.moveToThread(nullptr);
}

void TaskThreads::start(std::function<void()> job) {
  is_stopped_ = false;
  threads_.start([this, job = std::move(job)] {
    is_task_thread = true;
    job();
    end_idle_threads_later();
  });
}

void TaskThreads::stop() {
  const std::scoped_lock lock(ending_);
  is_stopped_ = true;
  threads_.waitForDone(longest_wait_at_exit_ms);
}

bool TaskThreads::is_this_thread() { return is_task_thread; }

void TaskThreads::end_idle_threads_later() {
  if (look_is_due_.exchange(true)) return;
  try {
    std::thread([this] {
      do {
        std::this_thread::sleep_for(between_looks);
        look_is_due_ = false;
      } while (!end_threads_if_idle() && !look_is_due_.exchange(true));
    }).detach();
  } catch (const std::system_error&) {
    look_is_due_ = false;  // The next job tries again.
  }
}

bool TaskThreads::end_threads_if_idle() {
  const std::scoped_lock lock(ending_);
  return is_stopped_ || threads_.waitForDone(0);
}

}  // namespace lumapool::qt
