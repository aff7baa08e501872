// workers.h: threads that start on demand, end when idle, and can be left behind.
#pragma once

#include <functional>
#include <memory>

#include "core/platform/clock.h"

namespace lumapool::detail {

// Copies share the same threads.
class Workers {
 public:
  // Waits for a thread that has done its work to end, and may give up at the deadline. Dropping it
  // before it has returned true leaves the thread to itself.
  using Join = std::function<bool(TimePoint deadline)>;
  // Starts a thread, or throws std::system_error.
  using Launch = Join (*)(const char* name, std::function<void()> body);

  // A thread that is stuck counts against `most_threads`; further jobs then wait their turn.
  Workers(const char* thread_name, int most_threads, Launch launch = launch_plain_thread);

  // The job runs, and is destroyed, on a worker. It must not throw.
  void post(std::function<void()> job);
  // To be called now and then, for the jobs to which the system has refused a thread.
  void retry_starts();
  // Without lingering, a thread ends as soon as it has nothing to do.
  void set_lingering(bool lingers);
  // Waits for all jobs but the caller's own. Threads that are still busy go on by themselves.
  void drain(TimePoint deadline);

  static bool is_worker_thread();

 private:
  static Join launch_plain_thread(const char* name, std::function<void()> body);

  class Crew;
  std::shared_ptr<Crew> crew_;
};

}  // namespace lumapool::detail
