#include "core/platform/exit.h"

#include <atomic>
#include <cstdlib>
#include <thread>

#include "core/platform/clock.h"

namespace lumapool::detail {
namespace {

constexpr std::chrono::seconds longest_delay{1};
// Handlers cannot be taken back, and by then every library in use has had its turn.
constexpr int most_handlers = 256;

std::atomic<bool> exiting{false};
std::atomic<int> delays{0};
std::atomic<TimePoint> latest_delay{};

void await_workers() {
  exiting = true;
  const TimePoint deadline = latest_delay.load() + longest_delay;
  while (delays > 0 && monotonic_now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

void run_before_known_exit_handlers() {
  static std::atomic<int> handlers{0};
  if (handlers < most_handlers && !exiting && std::atexit(await_workers) == 0) ++handlers;
}

bool is_exiting() noexcept { return exiting; }

ExitDelay::ExitDelay() noexcept {
  latest_delay = monotonic_now();
  ++delays;
}

ExitDelay::~ExitDelay() { --delays; }

void leave_to_the_kernel(void* resource) {
  struct Left {
    void* resource;
    Left* earlier;
  };
  static std::atomic<Left*> latest{nullptr};
  auto* left = new Left{resource, nullptr};
  left->earlier = latest.exchange(left);
}

}  // namespace lumapool::detail
