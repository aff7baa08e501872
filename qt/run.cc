// run.cc: carries a task from the pool's queue to a thread, and its outcome to a QFuture.
#include <pthread.h>

#include <QCoreApplication>
#include <QEvent>
#include <atomic>
#include <chrono>
#include <csignal>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

#include "core/workers/workers.h"
#include "lumapool/integration.h"
#include "lumapool/qt.h"
#include "qt/task_thread.h"

namespace lumapool::qt {
namespace {

using namespace std::chrono_literals;
using lumapool::detail::Workers;

constexpr int most_threads = 4096;
constexpr auto longest_wait_at_exit = 2s;

sigset_t blocked_signals() {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  return blocked;
}

struct Job {
  QFutureInterface<void> promise;
  std::function<void(Lease)> task;
  sigset_t callers_mask = blocked_signals();
  std::stop_source stop{};
  std::atomic<bool> waiting{true};
};

// A QFuture tells of its cancelling only through an event loop, which the caller's thread may
// lack. So a thread looks, for as long as any job waits for a connection or a thread.
class WaitingJobs {
 public:
  explicit WaitingJobs(Workers threads) : threads_(std::move(threads)) {}

  void add(const std::shared_ptr<Job>& job) {
    const std::scoped_lock lock(mutex_);
    if (!running_) std::thread([this] { watch(); }).detach();
    running_ = true;
    jobs_.push_back(job);
  }

 private:
  void watch() {
    for (bool more = true; more;) {
      std::this_thread::sleep_for(10ms);
      std::vector<std::shared_ptr<Job>> waiting;
      {
        const std::scoped_lock lock(mutex_);
        std::erase_if(jobs_, [&](const std::weak_ptr<Job>& watched) {
          std::shared_ptr<Job> job = watched.lock();
          const bool is_over = !job || !job->waiting;
          if (job) waiting.push_back(std::move(job));
          return is_over;
        });
        more = running_ = !jobs_.empty();
      }
      for (const auto& job : waiting) {
        if (job->promise.isCanceled()) job->stop.request_stop();
      }
      threads_.retry_starts();
    }
  }

  Workers threads_;
  std::mutex mutex_;  // Guards the rest.
  std::vector<std::weak_ptr<Job>> jobs_;
  bool running_ = false;
};

std::atomic<bool> application_runs{false};     // For the runner that a forked child makes.
std::atomic<bool> application_is_gone{false};  // Its end has given up waiting for tasks.

struct Runner {
  Runner() {
    if (application_runs) use_threads();
  }
  void use_threads() {
    threads.set_lingering(true);
    callbacks.use([this](std::function<void()> job) { threads.post(std::move(job)); });
  }

  // Not Qt's global pool: a task holds a connection, and must not queue behind those that want one.
  // They get jobs only while the application runs, whose end waits for those.
  Workers threads{"lumapool task", most_threads, launch_task_thread};
  integration::CallbackThreads callbacks;
  WaitingJobs waiting{threads};
};

// Never destroyed, as its threads may outlast this library's statics. A forked child has none of
// those threads, and makes a runner of its own.
Runner& runner() {
  static std::atomic<Runner*> current{nullptr};
  [[maybe_unused]] static const int forgets =
      pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
  Runner* known = current;
  if (known != nullptr) return *known;
  auto fresh = std::make_unique<Runner>();
  return current.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

void application_ends() {
  application_runs = false;
  runner().callbacks.use(nullptr);
  runner().threads.set_lingering(false);
  runner().threads.drain(lumapool::detail::monotonic_now() + longest_wait_at_exit);
  application_is_gone = true;
}

void application_starts() {
  application_is_gone = false;
  runner().use_threads();
  application_runs = true;
  qAddPostRoutine(application_ends);
}

Q_COREAPP_STARTUP_FUNCTION(application_starts)

// The connection is back, and what the task had captured is gone, before anyone hears of the end.
void finish(Job& job, const std::exception_ptr& failure) {
  // A task with a result has dropped its captures, and may be all that keeps Qt from freeing that.
  if (job.promise.resultCount() == 0) job.task = nullptr;
  if (failure) job.promise.reportException(failure);  // A cancelled future ignores it.
  job.promise.reportFinished();
}

// As if its first task's caller had started it. A pool's worker may have, and those block every
// signal, which a task's QProcess would inherit.
void set_up_thread_for(const Job& job) {
  thread_local bool is_set_up = false;
  if (!std::exchange(is_set_up, true)) pthread_sigmask(SIG_SETMASK, &job.callers_mask, nullptr);
}

void perform(Job& job, Lease lease, std::exception_ptr failure) {
  job.waiting = false;
  // The pools' workers belong to another library, whose threads this one does not count.
  const bool has_application = Workers::is_worker_thread() && !application_is_gone;
  try {
    if (!has_application) throw UsageError("lumapool::qt::run needs a QCoreApplication");
    set_up_thread_for(job);
    if (!failure && !job.promise.isCanceled()) job.task(std::move(lease));
  } catch (...) {
    failure = std::current_exception();
  }
  lease = {};
  finish(job, failure);
  // A busy thread would never come to what deleteLater() leaves for its end.
  if (has_application) QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

}  // namespace

void detail::run(Pool& pool, const QFutureInterfaceBase& promise, std::function<void(Lease)> task,
                 std::source_location where) {
  const auto job = std::make_shared<Job>(QFutureInterface<void>(promise), std::move(task));
  job->promise.reportStarted();
  try {
    runner().waiting.add(job);
    runner().callbacks.acquire_async(
        pool,
        [job](Lease lease, const std::exception_ptr& failure) {
          perform(*job, std::move(lease), failure);
        },
        job->stop.get_token(), where);
  } catch (const std::exception&) {
    finish(*job, std::current_exception());
  }
}

}  // namespace lumapool::qt
