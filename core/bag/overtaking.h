// overtaking.h: how long running threads may pass the queue, and when waking a waiter is futile.
//
// Threads that borrow in a tight loop take each connection back before a woken waiter gets there.
// Waking one at every return, or handing over at every return, then costs more than the queries.
#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/bag/waiter_queue.h"
#include "core/platform/clock.h"

namespace lumapool::detail {

class Overtaking {
 public:
  // An overtaken waiter looks again after this long, and no return wakes anyone meanwhile.
  static constexpr Duration nap = std::chrono::microseconds(500);

  // How long a waiter waits before the returns on its own core go straight to it. Beside tight
  // loops a longer queue waits longer, which leaves each thread that is served a turn worth the
  // switch. But that must not use up anyone's timeout.
  [[nodiscard]] Duration limit(const WaiterQueue& queue, TimePoint now) const {
    const Duration in_a_crowd = (queue.threads() - no_crowd) * turn_in_a_crowd;
    const Duration beside_loops =
        now < loops_until_ ? std::min(queue.threads() * turn_beside_loops, longest_beside_loops)
                           : Duration();
    return std::max(shortest_limit,
                    std::min(std::max(in_a_crowd, beside_loops), queue.shortest_timeout() / 4));
  }
  // The same for the returns on any core.
  [[nodiscard]] Duration last_limit(const WaiterQueue& queue, TimePoint now) const {
    const Duration first = limit(queue, now);
    return first + ((first - shortest_limit) * 2 / 5);
  }
  [[nodiscard]] bool allows_nap(TimePoint now) const { return now >= no_naps_until_; }

  void waiter_lost(TimePoint now) {
    if (allows_nap(now)) loops_until_ = now + memory;
  }
  // Once may be chance. Twice running, the threads are in no tight loop, and patience only delays.
  void nap_ended(bool found_one_idle, TimePoint now) {
    if (!std::exchange(last_nap_found_one_idle_, found_one_idle) || !found_one_idle) return;
    no_naps_until_ = now + memory;
    loops_until_ = now;
  }

 private:
  static constexpr Duration shortest_limit = std::chrono::milliseconds(1);
  static constexpr Duration turn_beside_loops = std::chrono::microseconds(500);
  static constexpr Duration longest_beside_loops = std::chrono::milliseconds(6);
  // A crowd that is served in turn any faster does little but switch threads, and never drains.
  static constexpr Duration turn_in_a_crowd = std::chrono::microseconds(250);
  static constexpr int no_crowd = 16;
  static constexpr Duration memory = std::chrono::milliseconds(10);

  TimePoint loops_until_ = TimePoint::min();
  TimePoint no_naps_until_ = TimePoint::min();
  bool last_nap_found_one_idle_ = false;
};

}  // namespace lumapool::detail
