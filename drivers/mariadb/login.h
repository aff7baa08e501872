// login.h: a checked URL, from which connections are opened.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "drivers/common/url.h"
#include "drivers/mariadb/client.h"

namespace lumapool::drivers::mariadb {

class Login {
 public:
  explicit Login(const lumapool_connect_request& request);

  [[nodiscard]] Owned<MYSQL> open() const;
  [[nodiscard]] int timeout_ms() const { return static_cast<int>(timeout_seconds_) * 1000; }

 private:
  enum class Tls : std::uint8_t { disabled, preferred, required, verify_identity };

  void read_options();
  static Tls tls_named(const std::string& name);

  ServerUrl url_;
  unsigned int timeout_seconds_;
  std::string socket_;
  Tls tls_ = Tls::preferred;
  std::vector<std::pair<mysql_option, std::string>> tls_options_;
};

// A silent reconnect would lose the transaction and the connection's state.
void forbid_reconnect(MYSQL* handle);

}  // namespace lumapool::drivers::mariadb
