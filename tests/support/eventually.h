// eventually.h: waits for what another thread or process is about to bring about.
#pragma once

#include <chrono>
#include <thread>

namespace lumapool::test {

/// Whether `condition` came true within `limit`, which is generous for a loaded machine's sake.
template <typename Condition>
[[nodiscard]] bool eventually(const Condition& condition,
                              std::chrono::milliseconds limit = std::chrono::seconds(20)) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace lumapool::test
