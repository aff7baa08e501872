// fetch.h: asks a server on 127.0.0.1, through curl.
#pragma once

#include <string>
#include <vector>

#include "tests/support/process.h"

namespace lumapool::test {

inline std::string local_url(int port, const std::string& path) {
  return "http://127.0.0.1:" + std::to_string(port) + path;
}

inline std::string fetch(int port, const std::string& path, std::vector<std::string> options = {}) {
  options.insert(options.begin(), {"curl", "--silent", "--noproxy", "*", local_url(port, path)});
  return run({.arguments = std::move(options)});
}

}  // namespace lumapool::test
