#include "core/platform/sync.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace lumapool::detail {

void sleep_on(const Signal& signal, TimePoint deadline) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline);
  const timespec until{seconds.time_since_epoch().count(), (deadline - seconds).count()};
  while (signal.load(std::memory_order_acquire) == 0) {
    const long status = syscall(SYS_futex, &signal, FUTEX_WAIT_BITSET_PRIVATE, 0, &until, nullptr,
                                FUTEX_BITSET_MATCH_ANY);
    if (status != 0 && errno == ETIMEDOUT) return;
  }
}

void wake_sleeper(const Signal* signal) { syscall(SYS_futex, signal, FUTEX_WAKE_PRIVATE, 1); }

bool can_fence_all_threads() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

// Once a process has a second thread, the first call sleeps for 10 ms or more in the kernel.
[[maybe_unused]] static const bool asked_at_load = can_fence_all_threads();

void fence_all_threads() { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); }

int current_core() { return sched_getcpu(); }

}  // namespace lumapool::detail
