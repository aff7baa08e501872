// process.h: forks, and threads that leave the application's signals alone.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

namespace lumapool::detail {

// Remembers the process that made it.
class ProcessMark {
 public:
  ProcessMark();
  [[nodiscard]] bool is_inherited() const noexcept {
    return forks.load(std::memory_order_relaxed) != forks_at_birth_;
  }

 private:
  static inline std::atomic<std::uint32_t> forks{0};
  std::uint32_t forks_at_birth_ = forks.load(std::memory_order_relaxed);
};

using ForkHandler = void (*)();
void on_fork(ForkHandler before, ForkHandler in_parent, ForkHandler in_child);

// The thread receives no asynchronous signal, and no SIGPIPE. Throws std::system_error.
std::thread start_thread(const char* name, std::function<void()> body);

}  // namespace lumapool::detail
