// poller.h: sleeps until a deadline, a wake-up call or a socket's hang-up.
#pragma once

#include <cstdint>
#include <vector>

#include "core/platform/clock.h"
#include "core/platform/socket.h"

namespace lumapool::detail {

class Poller {
 public:
  Poller();

  // wait() reports `id`, which is not zero, once, when the peer hangs up.
  void watch(const Socket& socket, std::uint64_t id);
  void unwatch(const Socket& socket);
  // Ends the current wait, or else the next.
  void wake();
  std::vector<std::uint64_t> wait(TimePoint deadline);

 private:
  Descriptor epoll_;
  Descriptor alarm_;
};

}  // namespace lumapool::detail
