#include "core/pool/workers.h"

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

thread_local const void* own_crew = nullptr;

}  // namespace

// Each thread shares it, so it outlives the Workers for as long as one of them is stuck.
class Workers::Crew : public std::enable_shared_from_this<Crew> {
 public:
  Crew(const char* name, int most_threads) : name_(name), most_threads_(most_threads) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    if (last_to_end_.joinable()) last_to_end_.detach();
  }

  void post(std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    find_thread();
  }

  void stop_lingering() {
    const std::scoped_lock lock(mutex_);
    lingers_ = false;
    has_work_.notify_all();
  }

  void drain(TimePoint deadline) {
    std::unique_lock lock(mutex_);
    const std::size_t own = own_crew == this ? 1 : 0;
    thread_ended_.wait_until(lock, deadline, [&] { return threads_.size() <= own; });
    join_unlocked(std::move(last_to_end_), lock);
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
      *self = start_thread(name_, [crew = shared_from_this(), self] { crew->work(self); });
      starting_ = true;
    } catch (const std::system_error&) {
      threads_.erase(self);  // The job waits for a running thread, or for the next post.
    }
  }

  void work(std::list<std::thread>::iterator self) {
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
    // Each thread that ends joins the one before, so that joining the last joins them all.
    std::thread previous = std::exchange(last_to_end_, std::move(*self));
    threads_.erase(self);
    thread_ended_.notify_all();
    join_unlocked(std::move(previous), lock);
  }

  bool await_job(std::unique_lock<std::mutex>& lock) {
    ++idle_;
    has_work_.wait_for(lock, linger, [&] { return !jobs_.empty() || !lingers_; });
    --idle_;
    return !jobs_.empty();
  }

  static void join_unlocked(std::thread thread, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    if (thread.joinable()) thread.join();
  }

  const char* name_;
  int most_threads_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable thread_ended_;
  std::list<std::function<void()>> jobs_;
  std::list<std::thread> threads_;
  std::thread last_to_end_;
  int idle_ = 0;
  bool starting_ = false;
  bool lingers_ = true;
};

Workers::Workers(const char* thread_name, int most_threads)
    : crew_(std::make_shared<Crew>(thread_name, most_threads)) {}

void Workers::post(std::function<void()> job) { crew_->post(std::move(job)); }

bool Workers::is_worker_thread() { return own_crew != nullptr; }

void Workers::stop_lingering() { crew_->stop_lingering(); }

void Workers::drain(TimePoint deadline) { crew_->drain(deadline); }

}  // namespace lumapool::detail
