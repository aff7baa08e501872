// socket.cc: TCP sockets on 127.0.0.1.
#include "tests/support/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdint>
#include <system_error>

namespace lumapool::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

sockaddr loopback(int port) {
  return std::bit_cast<sockaddr>(sockaddr_in{.sin_family = AF_INET,
                                             .sin_port = htons(static_cast<std::uint16_t>(port)),
                                             .sin_addr = {htonl(INADDR_LOOPBACK)},
                                             .sin_zero = {}});
}

void enable(const Socket& socket, int level, int option) {
  const int on = 1;
  checked(setsockopt(socket.descriptor(), level, option, &on, sizeof on), "setsockopt");
}

Socket open_socket() {
  Socket opened(checked(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket"));
  enable(opened, IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
  return opened;
}

}  // namespace

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Socket Socket::reserve_port() {
  Socket socket = open_socket();
  enable(socket, SOL_SOCKET, SO_REUSEADDR);
  const sockaddr any_port = loopback(0);
  checked(bind(socket.descriptor_, &any_port, sizeof any_port), "bind");
  return socket;
}

Socket Socket::listen() {
  Socket socket = reserve_port();
  checked(::listen(socket.descriptor_, SOMAXCONN), "listen");
  return socket;
}

Socket Socket::connect(int port) {
  Socket socket = open_socket();
  const sockaddr address = loopback(port);
  static_cast<void>(::connect(socket.descriptor_, &address, sizeof address));
  return socket;
}

Socket Socket::accept() const {
  return Socket(accept4(descriptor_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

int Socket::port() const {
  sockaddr address{};
  socklen_t size = sizeof address;
  checked(getsockname(descriptor_, &address, &size), "getsockname");
  return ntohs(std::bit_cast<sockaddr_in>(address).sin_port);
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    throw std::system_error(errno, std::generic_category(), "setrlimit");
  }
}

}  // namespace lumapool::test
