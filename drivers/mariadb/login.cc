// login.cc: turns a URL's options into Connector/C's, and connects.
#include "drivers/mariadb/login.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <limits>
#include <new>
#include <optional>
#include <string_view>

namespace lumapool::drivers::mariadb {
namespace {

struct TlsOption {
  std::string_view name;
  mysql_option option;
  bool is_for_verifying;
};

constexpr std::array<TlsOption, 7> tls_options{{
    {"ssl-ca", MYSQL_OPT_SSL_CA, true},
    {"ssl-capath", MYSQL_OPT_SSL_CAPATH, true},
    {"ssl-crl", MYSQL_OPT_SSL_CRL, true},
    {"ssl-cert", MYSQL_OPT_SSL_CERT, false},
    {"ssl-key", MYSQL_OPT_SSL_KEY, false},
    {"ssl-cipher", MYSQL_OPT_SSL_CIPHER, false},
    {"tls-version", MARIADB_OPT_TLS_VERSION, false},
}};

[[noreturn]] void refuse_option(const std::string& name) {
  std::string known = "socket, ssl-mode";
  for (const TlsOption& option : tls_options) known.append(", ").append(option.name);
  throw Failure(LUMAPOOL_ERROR_CONFIG,
                "the URL's option '" + name + "' is unknown. The options are " + known);
}

template <typename Value>
void set_option(MYSQL* handle, mysql_option option, Value value) {
  mysql_options(handle, option, &value);
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

void forbid_reconnect(MYSQL* handle) { set_option<my_bool>(handle, MYSQL_OPT_RECONNECT, 0); }

// Connector/C counts the timeout in milliseconds, in an int.
Login::Login(const lumapool_connect_request& request)
    : url_(parse_server_url(request.url, request.username, request.password)),
      timeout_seconds_(std::clamp<std::int64_t>(((request.timeout_ms - 1) / 1000) + 1, 1,
                                                std::numeric_limits<int>::max() / 1000)) {
  read_options();
}

void Login::read_options() {
  std::optional<Tls> chosen;
  for (auto [name, value] : url_.options) {
    std::ranges::replace(name, '_', '-');
    const auto* option = std::ranges::find(tls_options, name, &TlsOption::name);
    if (name == "socket") {
      socket_ = value;
    } else if (name == "ssl-mode") {
      chosen = tls_named(value);
    } else if (option != tls_options.end()) {
      tls_options_.emplace_back(option->option, value);
      tls_ = std::max(tls_, option->is_for_verifying ? Tls::verify_identity : Tls::required);
    } else {
      refuse_option(name);
    }
  }
  tls_ = chosen.value_or(tls_);
  if (tls_ == Tls::disabled && !tls_options_.empty()) {
    throw Failure(LUMAPOOL_ERROR_CONFIG, "the URL has TLS options, but also ssl-mode=disabled");
  }
}

Login::Tls Login::tls_named(const std::string& name) {
  constexpr std::array names{"disabled", "preferred", "required", "verify_identity"};
  for (std::size_t mode = 0; mode < names.size(); ++mode) {
    if (strcasecmp(name.c_str(), names.at(mode)) == 0) return static_cast<Tls>(mode);
  }
  throw Failure(LUMAPOOL_ERROR_CONFIG, "the URL's ssl-mode is '" + name +
                                           "'. It may be disabled, preferred, required or "
                                           "verify_identity");
}

Owned<MYSQL> Login::open() const {
  Owned<MYSQL> owner(mysql_init(nullptr));
  MYSQL* handle = owner.get();
  if (handle == nullptr) throw std::bad_alloc();
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_option(handle, MYSQL_OPT_CONNECT_TIMEOUT, timeout_seconds_);
  set_option<unsigned int>(handle, MYSQL_OPT_LOCAL_INFILE, 0);  // Or the server may read any file.
  forbid_reconnect(handle);
  // Left to itself, Connector/C takes "localhost" for its Unix socket, and ignores the port.
  const bool by_socket = !socket_.empty() || (url_.host.empty() && url_.port == 0);
  set_option<unsigned int>(handle, MYSQL_OPT_PROTOCOL,
                           by_socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP);
  set_option<my_bool>(handle, MYSQL_OPT_SSL_ENFORCE, tls_ != Tls::disabled ? 1 : 0);
  set_option<my_bool>(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                      tls_ == Tls::verify_identity ? 1 : 0);
  for (const auto& [option, value] : tls_options_) mysql_options(handle, option, value.c_str());

  // With CLIENT_FOUND_ROWS an UPDATE counts the rows that it matched, as on other backends.
  if (mysql_real_connect(handle, by_socket ? nullptr : or_null(url_.host), url_.user.c_str(),
                         url_.password.c_str(), or_null(url_.database), url_.port, or_null(socket_),
                         CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS | CLIENT_PS_MULTI_RESULTS) ==
      nullptr) {
    Failure failure = last_failure(handle);
    if (failure.kind != LUMAPOOL_ERROR_LOGIN) failure.kind = LUMAPOOL_ERROR_CONNECTION;
    throw Failure(failure);
  }
  // Despite its name, MYSQL_OPT_SSL_ENFORCE goes on in the clear if the server has no TLS.
  if (tls_ >= Tls::required && mysql_get_ssl_cipher(handle) == nullptr) {
    throw Failure(LUMAPOOL_ERROR_CONNECTION, "the URL requires TLS, which the server lacks");
  }
  return owner;
}

}  // namespace lumapool::drivers::mariadb
