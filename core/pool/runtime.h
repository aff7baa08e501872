// runtime.h: the clocks, threads and sockets that a pool runs on. Tests put a fake in its place.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/platform/clock.h"
#include "core/platform/socket.h"

namespace lumapool::detail {

// Each has threads of its own, so that one kind of stuck work cannot hold up another.
enum class Lane : std::uint8_t { connect, chore, close, cancel, statement, callback, log };

class Runtime {
 public:
  // Gets the ids of the sockets that hung up. Returns when to run next, or nothing to end.
  using Housekeeping = std::function<std::optional<TimePoint>(std::span<const std::uint64_t>)>;

  Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  virtual TimePoint now() = 0;
  virtual ClockOffsets offsets() = 0;

  // Never runs the job before it returns.
  virtual void post(Lane lane, std::function<void()> job) = 0;
  virtual void drain_workers(TimePoint deadline) = 0;

  virtual void start_housekeeper(Housekeeping housekeeping) = 0;
  virtual void wake_housekeeper() = 0;
  // Once its next run is sure to be its last.
  virtual void join_housekeeper() = 0;

  virtual void watch(const Socket& socket, std::uint64_t id) = 0;
  virtual void unwatch(const Socket& socket) = 0;
};

std::unique_ptr<Runtime> make_system_runtime();

}  // namespace lumapool::detail
