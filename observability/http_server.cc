// http_server.cc: serves read-only pages with libmicrohttpd.
#include "observability/http_server.h"

#include <microhttpd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <exception>
#include <system_error>
#include <utility>

#include "lumapool/errors.h"
#include "observability/address.h"

namespace lumapool::metrics::detail {
namespace {

constexpr unsigned most_clients = 64;
constexpr unsigned seconds_of_silence = 10;

constexpr auto common_headers = std::to_array<std::pair<const char*, const char*>>({
    {"Allow", "GET, HEAD"},
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
});

bool send(MHD_Connection* client, unsigned status, std::string body,
          const char* content_type = "text/plain; charset=utf-8") {
  MHD_Response* response =
      MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY);
  if (response == nullptr) return false;
  MHD_add_response_header(response, "Content-Type", content_type);
  for (const auto& [name, value] : common_headers) MHD_add_response_header(response, name, value);
  const MHD_Result queued = MHD_queue_response(client, status, response);
  MHD_destroy_response(response);
  return queued == MHD_YES;
}

std::string machine_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// Tells a socket from a later file that has been given its number. Zeros if it is closed.
std::pair<dev_t, ino_t> identity_of(int socket) {
  struct stat file{};
  fstat(socket, &file);
  return {file.st_dev, file.st_ino};
}

}  // namespace

HttpServer::HttpServer(std::string_view address, std::vector<std::string> allowed_hosts,
                       Pages pages)
    : own_names_(std::move(allowed_hosts)), pages_(std::move(pages)) {
  own_names_.insert(own_names_.end(), {"localhost", machine_name(), host_of(address)});
  const MHD_AccessHandlerCallback on_request = [](void* self, MHD_Connection* client,
                                                  const char* path, const char* method, const char*,
                                                  const char*, std::size_t*, void**) {
    try {
      return static_cast<HttpServer*>(self)->answer(client, method, path) ? MHD_YES : MHD_NO;
    } catch (const std::exception&) {
      return MHD_NO;  // Hangs up.
    }
  };
  const Listener listener = listen_on(address);
  port_ = listener.port;
  const auto identity = identity_of(listener.socket);
  const auto start = [&] {
    daemon_ = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr,
                               on_request, this, MHD_OPTION_LISTEN_SOCKET, listener.socket,
                               MHD_OPTION_CONNECTION_LIMIT, most_clients,
                               MHD_OPTION_CONNECTION_TIMEOUT, seconds_of_silence, MHD_OPTION_END);
  };
  try {
    // The daemon's thread inherits this one's blocked signals.
    lumapool::detail::start_thread("lumapool-http", start).join();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): reported below.
  }
  if (daemon_ != nullptr) return;
  // Some of libmicrohttpd's failures close the socket, and some do not.
  if (identity_of(listener.socket) == identity) close(listener.socket);
  throw Error("the metrics server cannot start: out of threads or files");
}

HttpServer::~HttpServer() {
  // A forked child has no such thread, and shares the sockets of the parent's server.
  if (!process_.is_inherited()) MHD_stop_daemon(daemon_);
}

bool HttpServer::answer(MHD_Connection* client, std::string_view method,
                        std::string_view path) const {
  // Every browser sends Host.
  const char* host = MHD_lookup_connection_value(client, MHD_HEADER_KIND, "Host");
  if (host != nullptr && !is_own_host(host, own_names_)) {
    return send(client, MHD_HTTP_FORBIDDEN,
                "Unknown host name. Use an IP address, or add the name to "
                "lumapool::metrics::Options::allowed_hosts.\n");
  }
  if (method != "GET" && method != "HEAD") {
    return send(client, MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.\n");
  }
  const auto page = pages_.find(path);
  if (page == pages_.end()) {
    return send(client, MHD_HTTP_NOT_FOUND, "Try /, /metrics or /status.json.\n");
  }
  return send(client, MHD_HTTP_OK, page->second.render(), page->second.content_type);
}

}  // namespace lumapool::metrics::detail
