// relay_test.cc: which thread runs the next borrower's callback.
#include "core/pool/relay.h"

#include <future>
#include <latch>
#include <thread>
#include <vector>

#include "tests/support/eventually.h"
#include "tests/unit/fixture.h"

namespace lumapool::test {
namespace {

using detail::Relay;
using testing::ElementsAre;

// What the relay starts runs only when the test says so.
class RelayByHand : public testing::Test {
 protected:
  RelayByHand() {
    relay->use([this](Relay::Job job) { started.push_back(std::move(job)); });
  }

  Relay::Job note(int number) {
    return [this, number] { ran.push_back(number); };
  }
  void run_started(std::size_t index) { std::exchange(started.at(index), nullptr)(); }

  std::shared_ptr<Relay> relay = std::make_shared<Relay>();
  std::vector<Relay::Job> started;
  std::vector<int> ran;
};

TEST_F(RelayByHand, AJobsThreadKeepsOneMoreAndNoOther) {
  relay->post([&] {
    relay->post(note(2));
    relay->post(note(3));
    ran.push_back(1);
  });
  run_started(0);
  EXPECT_THAT(ran, ElementsAre(1, 2));
  run_started(2);
  EXPECT_THAT(ran, ElementsAre(1, 2, 3));

  relay->post(note(4));  // This thread has left the relay's jobs.
  run_started(3);
  EXPECT_THAT(ran, ElementsAre(1, 2, 3, 4));
}

TEST_F(RelayByHand, TheWatchGivesAwayWhatABusyThreadKeepsAndThenEnds) {
  relay->post([&] {
    relay->post(note(2));
    run_started(1);
    std::thread([&] { run_started(2); }).join();
    ran.push_back(1);
  });
  run_started(0);
  EXPECT_THAT(ran, ElementsAre(2, 1));
}

TEST_F(RelayByHand, StoppingItStrandsNoJob) {
  relay->post([&] {
    relay->post(note(2));
    relay->use(nullptr);
    EXPECT_FALSE(relay->post(note(3)));
  });
  run_started(0);
  EXPECT_THAT(ran, ElementsAre());
  run_started(1);
  run_started(2);
  EXPECT_THAT(ran, ElementsAre(2));
}

TEST_F(RelayByHand, AnEndlessChainGivesItsThreadToJobsThatWaitForOne) {
  const auto give_up = std::chrono::steady_clock::now() + 10s;
  Relay::Job link = [&] {
    if (std::chrono::steady_clock::now() < give_up) relay->post(link);
  };
  relay->post(link);
  run_started(0);
  EXPECT_EQ(started.size(), 3);  // The first link, the watch, and the rest of the chain.
}

using Callbacks = WithFakeServer;

TEST_F(Callbacks, MayWaitForTheNextOnceTheyHaveReturnedTheirConnection) {
  constexpr int count = 100;
  std::vector<std::promise<void>> served(count);
  std::atomic<int> turns = 0;
  config.maximum_pool_size = 1;
  Pool pool(config);
  Lease held = pool.acquire();
  std::vector<std::shared_future<void>> seen;
  seen.reserve(count);
  for (std::promise<void>& promise : served) seen.emplace_back(promise.get_future());
  for (int asked = 0; asked < count; ++asked) {
    pool.acquire_async([&, seen](Lease lease, const std::exception_ptr& /*failure*/) {
      const int turn = turns++;
      lease.release();
      if (turn % 10 == 5) {
        EXPECT_EQ(seen[turn + 1].wait_for(20s), std::future_status::ready);
      }
      served[turn].set_value();
    });
  }
  held.release();
  for (const auto& future : seen) future.wait();
}

TEST_F(Callbacks, EachRunsOnceThoughOneDestroysThePoolAmidCancels) {
  constexpr int count = 60;
  for (int round = 0; round < count; ++round) {
    config.maximum_pool_size = 1 + round % 3;
    auto pool = std::make_unique<Pool>(config);
    std::stop_source stop;
    std::atomic<int> turns = 0;
    std::atomic<int> ended = 0;
    pool->suspend();
    std::latch resumed(1);
    for (int asked = 0; asked < count; ++asked) {
      const auto done = [&](Lease lease, const std::exception_ptr& /*failure*/) {
        resumed.wait();
        const int turn = turns++;
        lease = {};
        if (turn == round / 2) stop.request_stop();
        if (turn == round) pool.reset();
        ++ended;
      };
      pool->acquire_async(done, asked % 4 == 0 ? stop.get_token() : std::stop_token());
    }
    pool->resume();
    resumed.count_down();
    ASSERT_TRUE(eventually([&] { return ended == count && server.state().open == 0; }));
  }
}

}  // namespace
}  // namespace lumapool::test
