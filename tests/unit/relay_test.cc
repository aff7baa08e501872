// relay_test.cc: which thread runs the next borrower's callback.
#include "core/pool/relay.h"

#include <future>
#include <thread>
#include <vector>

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

}  // namespace
}  // namespace lumapool::test
