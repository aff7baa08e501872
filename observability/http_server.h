// http_server.h: serves a few read-only pages, which no other site can read through a browser.
// It rests on libmicrohttpd, which leaves SIGPIPE alone and spends no thread on a stalled client.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/platform/process.h"

struct MHD_Connection;
struct MHD_Daemon;

namespace lumapool::metrics::detail {

struct Page {
  const char* content_type;
  std::function<std::string()> render;
};
using Pages = std::map<std::string_view, Page>;  // By path.

class HttpServer {
 public:
  // Throws ConfigError.
  HttpServer(std::string_view address, std::vector<std::string> allowed_hosts, Pages pages);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  [[nodiscard]] int port() const { return port_; }

 private:
  bool answer(MHD_Connection* client, std::string_view method, std::string_view path) const;

  std::vector<std::string> own_names_;
  Pages pages_;
  int port_ = 0;
  lumapool::detail::ProcessMark process_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace lumapool::metrics::detail
