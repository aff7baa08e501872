#include "core/platform/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

// A peer that has vanished is given up on after about a minute.
constexpr int keepalive_idle_seconds = 30;
constexpr int keepalive_interval_seconds = 10;
constexpr int keepalive_probes = 3;
constexpr int user_timeout_milliseconds = 60'000;
constexpr int kernel_keepalive_idle_seconds = 7200;

// -1 on a Unix socket.
int tcp_option(int socket, int option) {
  int value = -1;
  socklen_t size = sizeof value;
  getsockopt(socket, IPPROTO_TCP, option, &value, &size);
  return value;
}

void set_option(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

}  // namespace

Descriptor::Descriptor(int number, const char* purpose) : number_(number) {
  if (number >= 0) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error(std::string("no file descriptor for ") + purpose + ": " + cause);
}

Descriptor::~Descriptor() { close(number_); }

Socket::Socket(int drivers_descriptor)
    : duplicate_(fcntl(drivers_descriptor, F_DUPFD_CLOEXEC, 3), "watching a connection") {
  const int socket = descriptor();
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  if (tcp_option(socket, TCP_KEEPIDLE) >= kernel_keepalive_idle_seconds) {
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, keepalive_idle_seconds);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, keepalive_interval_seconds);
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, keepalive_probes);
  }
  if (tcp_option(socket, TCP_USER_TIMEOUT) == 0) {
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, user_timeout_milliseconds);
  }
}

void Socket::cut() const noexcept { shutdown(descriptor(), SHUT_RDWR); }

bool Socket::has_hung_up() const noexcept {
  pollfd hang_up{.fd = descriptor(), .events = POLLRDHUP, .revents = 0};
  return poll(&hang_up, 1, 0) > 0;
}

bool Socket::has_input() const noexcept {
  pollfd input{.fd = descriptor(), .events = POLLIN, .revents = 0};
  return poll(&input, 1, 0) > 0;
}

void Socket::await_hang_up(std::chrono::milliseconds longest) const noexcept {
  shutdown(descriptor(), SHUT_WR);
  pollfd hang_up{.fd = descriptor(), .events = POLLRDHUP, .revents = 0};
  poll(&hang_up, 1, static_cast<int>(longest.count()));
}

}  // namespace lumapool::detail
