// address.cc: resolves the address, and opens its socket.
#include "observability/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <memory>
#include <system_error>

#include "lumapool/errors.h"

namespace lumapool::metrics::detail {
namespace {

[[noreturn]] void refuse(std::string_view address, std::string_view why) {
  throw ConfigError(fmt::format("the metrics server cannot listen on '{}': {}", address, why));
}

std::string port_of(std::string_view address) {
  const std::size_t colon = address.rfind(':');
  const std::string_view digits = colon == std::string_view::npos ? "" : address.substr(colon + 1);
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc() || end != digits.end() || address.find('/') != std::string_view::npos) {
    refuse(address, "write HOST:PORT, with a port from 0 to 65535, as in 127.0.0.1:9464");
  }
  return std::string(digits);
}

}  // namespace

std::string host_of(std::string_view address) {
  if (address.starts_with('[')) return std::string(address.substr(1, address.find(']') - 1));
  return std::string(address.substr(0, address.rfind(':')));
}

Listener listen_on(std::string_view address) {
  const std::string host = host_of(address);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const int status = getaddrinfo(host.empty() ? "127.0.0.1" : host.c_str(),
                                 port_of(address).c_str(), &hints, &found);
  if (status != 0) refuse(address, gai_strerror(status));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> place(found, freeaddrinfo);

  // SO_REUSEADDR lets a restart take the port at once, and still refuses a second listener.
  const int on = 1;
  const int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(fd, place->ai_addr, place->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
      getsockname(fd, place->ai_addr, &place->ai_addrlen) != 0) {
    const int error = errno;
    if (fd >= 0) close(fd);
    refuse(address, error == EADDRINUSE ? "the port is already in use; choose another"
                                        : std::generic_category().message(error));
  }
  // The port has the same place in IPv4 and IPv6 addresses.
  return {fd, ntohs(reinterpret_cast<const sockaddr_in*>(place->ai_addr)->sin_port)};
}

bool is_own_host(std::string_view host_header, std::span<const std::string> own_names) {
  const std::string host = host_of(host_header);
  in6_addr number{};
  return inet_pton(AF_INET, host.c_str(), &number) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &number) == 1 ||
         std::ranges::any_of(own_names, [&](const std::string& name) {
           return strcasecmp(name.c_str(), host.c_str()) == 0;
         });
}

}  // namespace lumapool::metrics::detail
