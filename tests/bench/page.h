// page.h: fetches a page from a server that the benchmark has started.
#pragma once

#include <httplib.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace lumapool::bench {

/// Uncompressed, so that every server does the same work.
inline std::string page_at(int port, const std::string& path) {
  httplib::Result reply =
      httplib::Client("127.0.0.1", port).Get(path, {{"Accept-Encoding", "identity"}});
  if (!reply || reply->status != 200) throw std::runtime_error("cannot get " + path);
  return std::move(reply->body);
}

}  // namespace lumapool::bench
