#include "core/workers/workers.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/platform/process.h"

namespace lumapool::detail {
namespace {

constexpr std::chrono::seconds linger{1};
constexpr std::chrono::milliseconds between_refused_starts{100};

thread_local const void* own_crew = nullptr;

}  // namespace

// Each thread shares it, so it outlives the Workers for as long as one of them is stuck.
class Workers::Crew : public std::enable_shared_from_this<Crew> {
 public:
  Crew(const char* name, int most_threads, Launch launch)
      : name_(name), most_threads_(most_threads), launch_(launch) {}

  void post(std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    find_thread();
  }

  void retry_starts() {
    const std::scoped_lock lock(mutex_);
    retry_if_due();
  }

  void set_lingering(bool lingers) {
    const std::scoped_lock lock(mutex_);
    lingers_ = lingers;
    has_work_.notify_all();
  }

  void drain(TimePoint deadline) {
    std::unique_lock lock(mutex_);
    const std::size_t own = own_crew == this ? 1 : 0;
    retry_if_due();
    while ((threads_.size() > own || next_try_ != never) && monotonic_now() < deadline) {
      thread_ended_.wait_until(lock, std::min(deadline, next_try_));
      retry_if_due();
    }
    while (!ending_.empty()) join(std::exchange(ending_, {}), deadline, lock);
  }

 private:
  // One thread is called at a time, and it calls the next: quick jobs then share a few threads,
  // and slow ones still run side by side.
  void find_thread() {
    if (jobs_.empty() || starting_) return;
    if (idle_ > 0) {
      has_work_.notify_one();
      return;
    }
    if (std::ssize(threads_) >= most_threads_) return;
    const auto self = threads_.emplace(threads_.end());
    try {
      *self = launch_(name_, [crew = shared_from_this(), self] { crew->work(self); });
      starting_ = true;
    } catch (const std::system_error&) {
      threads_.erase(self);
      next_try_ = monotonic_now() + between_refused_starts;
    }
  }

  void retry_if_due() {
    if (next_try_ == never || monotonic_now() < next_try_) return;
    next_try_ = never;
    find_thread();
  }

  void work(std::list<Join>::iterator self) {
    own_crew = this;
    std::unique_lock lock(mutex_);
    starting_ = false;
    while (await_job(lock)) {
      std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      find_thread();
      lock.unlock();
      std::exchange(job, nullptr)();
      lock.lock();
    }
    // Each thread that ends joins those before it, so that few are left for drain().
    std::list<Join> earlier = std::exchange(ending_, {});
    ending_.splice(ending_.end(), threads_, self);
    thread_ended_.notify_all();
    std::list<Join> slow = join(std::move(earlier), monotonic_now(), lock);
    ending_.splice(ending_.end(), slow);
  }

  bool await_job(std::unique_lock<std::mutex>& lock) {
    ++idle_;
    has_work_.wait_for(lock, linger, [&] { return !jobs_.empty() || !lingers_; });
    --idle_;
    return !jobs_.empty();
  }

  // Returns those that have not ended.
  static std::list<Join> join(std::list<Join> threads, TimePoint deadline,
                              std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    threads.remove_if([&](const Join& thread) { return thread(deadline); });
    lock.lock();
    return threads;
  }

  const char* name_;
  int most_threads_;
  Launch launch_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable thread_ended_;
  std::list<std::function<void()>> jobs_;
  std::list<Join> threads_;
  std::list<Join> ending_;
  int idle_ = 0;
  bool starting_ = false;
  TimePoint next_try_ = never;  // Unless the system has refused a thread.
  bool lingers_ = true;
};

Workers::Workers(const char* thread_name, int most_threads, Launch launch)
    : crew_(std::make_shared<Crew>(thread_name, most_threads, launch)) {}

Workers::Join Workers::launch_plain_thread(const char* name, std::function<void()> body) {
  const std::shared_ptr<std::thread> thread(new std::thread, [](std::thread* dropped) {
    if (dropped->joinable()) dropped->detach();
    delete dropped;
  });
  *thread = start_thread(name, std::move(body));
  return [thread](TimePoint /*deadline*/) {
    thread->join();
    return true;
  };
}

void Workers::post(std::function<void()> job) { crew_->post(std::move(job)); }

bool Workers::is_worker_thread() { return own_crew != nullptr; }

void Workers::retry_starts() { crew_->retry_starts(); }

void Workers::set_lingering(bool lingers) { crew_->set_lingering(lingers); }

void Workers::drain(TimePoint deadline) { crew_->drain(deadline); }

}  // namespace lumapool::detail
