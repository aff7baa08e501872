// address.h: where a server listens, and under which names it may be asked.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lumapool::metrics::detail {

struct Listener {
  int socket;  // The caller's to close.
  int port;
};

// Throws ConfigError.
Listener listen_on(std::string_view address);

// The host of "HOST", "HOST:PORT" or "[HOST]:PORT".
std::string host_of(std::string_view address);

// A site that points its own name at this machine (DNS rebinding) sends that name as Host.
// It can send neither an IP address nor one of `own_names`.
bool is_own_host(std::string_view host_header, std::span<const std::string> own_names);

}  // namespace lumapool::metrics::detail
