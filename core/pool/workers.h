// workers.h: threads that start on demand, end when idle, and can be left behind.
#pragma once

#include <functional>
#include <memory>

#include "core/platform/clock.h"

namespace lumapool::detail {

// Copies share the same threads.
class Workers {
 public:
  // A thread that is stuck counts against `most_threads`; further jobs then wait their turn.
  Workers(const char* thread_name, int most_threads);

  // The job runs, and is destroyed, on a worker. It must not throw.
  void post(std::function<void()> job);
  // From now on, a thread ends as soon as it has nothing to do.
  void stop_lingering();
  // Waits for all jobs but the caller's own. Threads that are still busy go on by themselves.
  void drain(TimePoint deadline);

  static bool is_worker_thread();

 private:
  class Crew;
  std::shared_ptr<Crew> crew_;
};

}  // namespace lumapool::detail
