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
  // A callback that passes another pool's lines through this log, while it lasts.
  [[nodiscard]] static std::function<void(LogLevel, std::string_view)> relay(
      std::weak_ptr<Log> log);
  // No later line reaches the callback: what it refers to may be about to go.
  void close();

 private:
  struct Outlet;
  void send(LogLevel level, std::string_view prefix, std::string_view line);

  std::string prefix_;
  Runtime& runtime_;
  std::shared_ptr<Outlet> outlet_;
};

}  // namespace lumapool::detail
