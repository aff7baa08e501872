#include "core/pool/runtime.h"

#include <array>
#include <thread>
#include <utility>
#include <vector>

#include "core/platform/poller.h"
#include "core/platform/process.h"
#include "core/pool/relay.h"
#include "core/workers/workers.h"

namespace lumapool::detail {
namespace {

class SystemRuntime final : public Runtime {
 public:
  SystemRuntime() {
    callbacks_->use(
        [lane = workers_of(Lane::callback)](Relay::Job job) mutable { lane.post(std::move(job)); });
  }
  ~SystemRuntime() override {
    // A lease outlived its pool, and this may be the housekeeper itself, letting go last.
    if (housekeeper_.joinable()) housekeeper_.detach();
  }

  TimePoint now() override { return monotonic_now(); }
  ClockOffsets offsets() override { return clock_offsets(); }

  void post(Lane lane, std::function<void()> job) override {
    if (lane == Lane::callback) {
      callbacks_->post(job);
    } else {
      workers_of(lane).post(std::move(job));
    }
  }
  void drain_workers(TimePoint deadline) override {
    for (Workers& lane : lanes_) lane.set_lingering(false);
    for (Workers& lane : lanes_) lane.drain(deadline);
  }

  void start_housekeeper(Housekeeping housekeeping) override {
    housekeeper_ = start_thread("lumapool keeper", [this, run = std::move(housekeeping)] {
      std::vector<std::uint64_t> hung_up;
      while (const std::optional<TimePoint> next = run(hung_up)) {
        for (Workers& lane : lanes_) lane.retry_starts();
        hung_up = poller_.wait(*next);
      }
    });
  }
  void wake_housekeeper() override { poller_.wake(); }
  void join_housekeeper() override {
    poller_.wake();
    if (housekeeper_.joinable()) housekeeper_.join();
  }

  void watch(const Socket& socket, std::uint64_t id) override { poller_.watch(socket, id); }
  void unwatch(const Socket& socket) override { poller_.unwatch(socket); }

 private:
  Workers& workers_of(Lane lane) { return lanes_[static_cast<std::size_t>(lane)]; }

  Poller poller_;
  std::shared_ptr<Relay> callbacks_ = std::make_shared<Relay>();
  std::thread housekeeper_;
  // In the order of Lane.
  std::array<Workers, 7> lanes_{{{"lumapool dial", 128},
                                 {"lumapool chore", 256},
                                 {"lumapool close", 256},
                                 {"lumapool cancel", 64},
                                 {"lumapool verb", 1024},
                                 {"lumapool call", 256},
                                 {"lumapool log", 1}}};
};

}  // namespace

std::unique_ptr<Runtime> make_system_runtime() { return std::make_unique<SystemRuntime>(); }

}  // namespace lumapool::detail
