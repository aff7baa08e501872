// stress_test.cc: seeded races of borrowers against eviction, resizing, suspension and close.
#include <barrier>
#include <future>
#include <random>
#include <thread>

#include "core/pool/engine.h"
#include "core/sql/access.h"
#include "tests/support/eventually.h"
#include "tests/unit/fixture.h"

namespace lumapool::test {
namespace {

using namespace detail;

// Real threads, by a clock that moves only when it is read. While every borrower is stuck, time all
// but stands still, so no timer can come to the rescue of a wake-up that was lost.
class RuntimeWithoutRescue final : public Runtime {
 public:
  TimePoint now() override { return start_ + 20us * ++reads_; }
  ClockOffsets offsets() override { return {}; }
  void post(Lane lane, std::function<void()> job) override { real_->post(lane, std::move(job)); }
  void drain_workers(TimePoint /*deadline*/) override {
    real_->drain_workers(monotonic_now() + 20s);
  }
  void start_housekeeper(Housekeeping housekeeping) override {
    real_->start_housekeeper([housekeeping](std::span<const std::uint64_t> hung_up) {
      return housekeeping(hung_up) ? std::optional(monotonic_now() + 5ms) : std::nullopt;
    });
  }
  void wake_housekeeper() override { real_->wake_housekeeper(); }
  void join_housekeeper() override { real_->join_housekeeper(); }
  void watch(const Socket& socket, std::uint64_t id) override { real_->watch(socket, id); }
  void unwatch(const Socket& socket) override { real_->unwatch(socket); }

 private:
  std::unique_ptr<Runtime> real_ = make_system_runtime();
  TimePoint start_ = monotonic_now();
  std::atomic<std::int64_t> reads_{0};
};

class Stress : public WithFakeServer, public testing::WithParamInterface<int> {
 protected:
  static constexpr int threads = 8;
  static constexpr int rounds = 400;

  Lease borrow(std::mt19937& random) {
    if (random() % 8 == 0) return Access::lease(engine->borrow({.patient = false}));
    if (random() % 8 != 0) {
      Entry* entry = engine->borrow_latest({});
      return Access::lease(entry != nullptr ? entry : engine->borrow({}));
    }
    const auto promise = std::make_shared<std::promise<Lease>>();
    engine->borrow_async({}, [promise](Lease lease, const std::exception_ptr&) {
      promise->set_value(std::move(lease));
    });
    return promise->get_future().get();
  }

  void use(Lease lease, std::mt19937& random) {
    if (!lease) return;
    FakeSession& session = session_of(lease);
    if (++session.holders != 1) ++lent_twice;
    ++session.uses;
    ++borrows;
    if (random() % 2 == 0) std::this_thread::yield();
    if (random() % 32 == 0) lease.execute("BEGIN");
    --session.holders;
    if (random() % 64 == 0) lease.discard();
  }

  void meddle(std::mt19937& random) {
    Config changed = config;
    switch (random() % 16) {
      case 0:
        engine->soft_evict();
        break;
      case 1:
        engine->set_suspended(true);
        std::this_thread::yield();
        engine->set_suspended(false);
        break;
      case 2:
        changed.maximum_pool_size = static_cast<int>(1 + random() % config.maximum_pool_size);
        engine->reconfigure(changed);
        break;
      case 3:
        engine->on_connection_lost(random() % 2 == 0 ? Evidence::error : Evidence::silence);
        break;
      default:
        EXPECT_LE(engine->stats().total, config.maximum_pool_size);
    }
  }

  // Each round ends with every thread done, so a waiter asleep beside an idle connection stays so.
  void play(int thread, std::barrier<>& round_end) {
    std::mt19937 random(GetParam() * threads + thread);
    try {
      for (int round = 0;; ++round, round_end.arrive_and_wait()) {
        for (auto turns = 1 + random() % 3; turns > 0; --turns) {
          if (thread == 0) meddle(random);
          if (thread == 0 && round == rounds) engine->close(20s);
          use(borrow(random), random);
        }
      }
    } catch (const PoolClosedError&) {
      round_end.arrive_and_drop();
      ++finished;
    }
  }

  std::shared_ptr<Engine> engine;
  std::atomic<int> lent_twice{0};
  std::atomic<std::uint64_t> borrows{0};
  std::atomic<int> finished{0};
};

TEST_P(Stress, NothingIsLentTwiceTheMaximumHoldsAndNobodyIsLeftAsleep) {
  config.maximum_pool_size = 1 + GetParam() % 4;
  config.max_lifetime = 40ms;
  config.idle_timeout = config.keepalive_time = 10ms;
  config.validation_timeout = config.connection_timeout = 1h;
  config.statistics = GetParam() % 3 == 0;
  config.on_log = [](LogLevel, std::string_view) {};
  engine = Engine::start(config, std::make_unique<RuntimeWithoutRescue>(),
                         [](std::string_view) { return *lumapool_driver_entry(); });
  {
    std::barrier round_end(threads);
    std::vector<std::jthread> players;
    players.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      players.emplace_back([&, thread] { play(thread, round_end); });
    }
    EXPECT_TRUE(eventually([&] { return finished == threads; }, 60s))
        << engine->stats().waiting << " waiting beside " << engine->stats().idle << " idle";
    engine->close(20s);
  }
  EXPECT_TRUE(eventually([&] { return server.state().open == 0; }));
  EXPECT_EQ(lent_twice, 0);
  EXPECT_LE(server.state().peak, config.maximum_pool_size);
  EXPECT_GT(server.state().opened, 10);
  EXPECT_EQ(engine->stats().acquired, borrows);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Stress, testing::Range(0, 8));

}  // namespace
}  // namespace lumapool::test
