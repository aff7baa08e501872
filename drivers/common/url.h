// url.h: takes a server's URL apart.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lumapool::drivers {

// Every part is percent-decoded. One that the URL leaves out is empty or zero.
struct ServerUrl {
  std::string host;  // An IPv6 address comes without its brackets.
  std::uint16_t port = 0;
  std::string user;
  std::string password;
  std::string database;
  std::vector<std::pair<std::string, std::string>> options;  // In order. A + stays a +.
};

// Reads scheme://user:password@host:port/database?name=value&name=value. A `username` or
// `password` that is not empty wins over the URL's. Throws a Failure of kind
// LUMAPOOL_ERROR_CONFIG, which quotes nothing of the URL.
ServerUrl parse_server_url(std::string_view url, std::string_view username = {},
                           std::string_view password = {});

}  // namespace lumapool::drivers
