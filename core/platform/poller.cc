#include "core/platform/poller.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <span>

namespace lumapool::detail {
namespace {

constexpr std::uint64_t alarm_id = 0;

void add(const Descriptor& epoll, int descriptor, std::uint32_t events, std::uint64_t id) {
  epoll_event event{.events = events, .data = {.u64 = id}};
  epoll_ctl(epoll.number(), EPOLL_CTL_ADD, descriptor, &event);
}

}  // namespace

Poller::Poller()
    : epoll_(epoll_create1(EPOLL_CLOEXEC), "the pool's housekeeper"),
      alarm_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "the pool's housekeeper") {
  add(epoll_, alarm_.number(), EPOLLIN, alarm_id);
}

void Poller::watch(const Socket& socket, std::uint64_t id) {
  add(epoll_, socket.descriptor(), EPOLLRDHUP | EPOLLONESHOT, id);
}

void Poller::unwatch(const Socket& socket) {
  epoll_ctl(epoll_.number(), EPOLL_CTL_DEL, socket.descriptor(), nullptr);
}

void Poller::wake() { eventfd_write(alarm_.number(), 1); }

std::vector<std::uint64_t> Poller::wait(TimePoint deadline) {
  const Duration left = std::clamp<Duration>(deadline - monotonic_now(), {}, std::chrono::hours(1));
  const auto timeout = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
  std::array<epoll_event, 256> events{};
  const int count = epoll_wait(epoll_.number(), events.data(), events.size(), timeout);

  std::vector<std::uint64_t> hung_up;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    const std::uint64_t id = event.data.u64;
    if (id == alarm_id) {
      eventfd_t calls = 0;
      eventfd_read(alarm_.number(), &calls);
    } else {
      hung_up.push_back(id);
    }
  }
  return hung_up;
}

}  // namespace lumapool::detail
