#include "core/pool/log.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>

namespace lumapool::detail {
namespace {

constexpr int most_lines_queued = 1000;

}  // namespace

struct Log::Outlet {
  void deliver(LogLevel level, const std::string& line) const noexcept {
    if (closed) return;
    try {
      if (callback) {
        callback(level, line);
      } else {
        fmt::print(stderr, "lumapool: {}\n", line);
      }
    } catch (...) {  // NOLINT(bugprone-empty-catch): the log is the only place to report it.
    }
  }

  std::function<void(LogLevel, std::string_view)> callback;
  std::atomic<int> queued{0};
  std::atomic<int> dropped{0};
  std::atomic<bool> closed{false};
};

Log::Log(const Config& config, Runtime& runtime)
    : prefix_(fmt::format("pool '{}': ", config.pool_name)),
      runtime_(runtime),
      outlet_(std::make_shared<Outlet>()) {
  outlet_->callback = config.on_log;
}

void Log::write(LogLevel level, std::string_view line) { send(level, prefix_, line); }

std::function<void(LogLevel, std::string_view)> Log::relay(std::weak_ptr<Log> log) {
  return [log = std::move(log)](LogLevel level, std::string_view line) {
    if (const std::shared_ptr<Log> alive = log.lock()) alive->send(level, "", line);
  };
}

void Log::send(LogLevel level, std::string_view prefix, std::string_view line) {
  if (outlet_->closed || (!outlet_->callback && level < LogLevel::warning)) return;
  if (outlet_->queued >= most_lines_queued) {
    ++outlet_->dropped;
    return;
  }
  std::string text = std::string(prefix).append(line);
  if (const int dropped = outlet_->dropped.exchange(0)) {
    text += fmt::format(" ({} earlier lines were dropped, as the log is slow)", dropped);
  }
  ++outlet_->queued;
  runtime_.post(Lane::log, [outlet = outlet_, level, text = std::move(text)] {
    outlet->deliver(level, text);
    --outlet->queued;
  });
}

void Log::close() { outlet_->closed = true; }

}  // namespace lumapool::detail
