// log.h: carries a pool's log lines to the application, whose callback may be slow or throw.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/pool/runtime.h"
#include "lumapool/config.h"

namespace lumapool::detail {

class Log {
 public:
  Log(const Config& config, Runtime& runtime);

  // Never blocks, so it may be called under the pool's lock.
  void write(LogLevel level, std::string_view line);
  // No later line reaches the callback: what it refers to may be about to go.
  void close();

 private:
  struct Outlet;
  std::string prefix_;
  Runtime& runtime_;
  std::shared_ptr<Outlet> outlet_;
};

}  // namespace lumapool::detail
