// lifetime_test.cc: a pool's start and close, and what outlives it or is forked from it.
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <latch>
#include <thread>

#include "tests/support/eventually.h"
#include "tests/support/no_new_threads.h"
#include "tests/unit/pool_of_one.h"

namespace lumapool::test {
namespace {

using Lifetime = PoolOfOne;

TEST_F(Lifetime, EagerStartThrowsTheCauseAtOnce) {
  const auto start = [&] { const Pool pool(config); };
  server.set(&State::password, "right");
  EXPECT_THAT(start, ThrowsMessage<LoginError>(HasSubstr("is wrong")));
  EXPECT_EQ(server.state().attempts, 1);
  server.set(&State::password, std::nullopt);
  config.connection_test_query = "FAIL";
  EXPECT_THAT(start, ThrowsMessage<ConnectionError>(HasSubstr("connection_test_query")));
  config.connection_init_sql = "BEGIN";
  EXPECT_THAT(start, ThrowsMessage<ConfigError>(HasSubstr("leaves a transaction open")));
  server.set(&State::down, true);
  EXPECT_THAT(start, ThrowsMessage<ConnectionError>(HasSubstr("connection refused")));
}

TEST_F(Lifetime, EagerStartGivesUpOnAFrozenServer) {
  server.set(&State::frozen, true);
  config.connection_timeout = 50ms;
  config.connection_init_sql = "INSERT 1";
  config.after_connect = [](Lease& lease) { lease.execute("INSERT 2"); };
  EXPECT_THAT([&] { const Pool pool(config); },
              ThrowsMessage<ConnectionError>(HasSubstr("no answer")));
  ASSERT_TRUE(eventually([&] { return server.state().blocked == 1; }));
  server.set(&State::frozen, false);
  ASSERT_TRUE(eventually([&] { return server.state().opened == 1 && server.state().open == 0; }));
  EXPECT_THAT(server.state().statements, testing::IsEmpty()) << "set up after the pool was gone";
}

TEST_F(Lifetime, ACallbackRunsOnceTheSystemGivesAThreadAgain) {
  std::atomic<bool> granted = false;
  Pool pool(config);
  {
    const NoNewThreads refusal;
    pool.acquire_async([&](Lease lease, const std::exception_ptr&) { granted = bool(lease); });
    ASSERT_FALSE(granted);
  }
  EXPECT_TRUE(eventually([&] { return granted.load(); }));
}

TEST_F(Lifetime, CloseAsksAgainForAThreadThatWasRefused) {
  std::atomic<bool> called = false;
  config.lazy = true;
  Pool pool(config);
  std::stop_source stop;
  stop.request_stop();
  {
    const NoNewThreads refusal;
    pool.acquire_async([&](Lease, const std::exception_ptr&) { called = true; }, stop.get_token());
  }
  pool.close();
  EXPECT_TRUE(called);
}

TEST_F(Lifetime, CloseWakesWaitersAndLeavesALeaseWorking) {
  auto pool = std::make_unique<Pool>(config);
  Lease held = pool->acquire();
  auto waiter = queue_up(*pool, [&borrowed = *pool] { return borrowed.acquire(); });
  std::promise<std::exception_ptr> called;
  pool->acquire_async([&](Lease, const std::exception_ptr& error) { called.set_value(error); });
  {
    const std::jthread rival([&] { pool->close(); });
    pool->close();
  }
  EXPECT_THROW(waiter.get(), PoolClosedError);
  EXPECT_THROW(std::rethrow_exception(called.get_future().get()), PoolClosedError);
  EXPECT_THROW((void)pool->acquire(), PoolClosedError);
  EXPECT_THROW((void)pool->try_acquire(), PoolClosedError);
  pool.reset();
  EXPECT_EQ(held.query_value<int>("SELECT session"), 1);
  held.release();
  EXPECT_TRUE(eventually([&] { return server.state().open == 0; }));
}

TEST_F(Lifetime, SecondCloseWaitsForTheFirst) {
  std::latch closing(1);
  config.validation_timeout = 1h;
  config.before_close = [&](Lease&) {
    closing.count_down();
    std::this_thread::sleep_for(50ms);
  };
  Pool pool(config);
  const std::jthread first([&] { pool.close(); });
  closing.wait();
  pool.close();
  EXPECT_EQ(server.state().open, 0);
}

TEST_F(Lifetime, CloseWhileFillingLeavesNothingOpen) {
  config.minimum_idle = config.maximum_pool_size = 200;
  Pool pool(config);
  pool.close();
  EXPECT_EQ(server.state().open, 0);
  EXPECT_EQ(pool.stats().total, 0);
}

TEST_F(Lifetime, FrozenServerBlocksNeitherAReturnNorABorrowNorClose) {
  config.validation_timeout = 1h;
  Pool pool(config);
  Lease lease = pool.acquire();
  lease.execute("BEGIN");
  server.set(&State::frozen, true);
  lease.release();
  EXPECT_THROW((void)pool.acquire(10ms), TimeoutError);
  pool.close();
  EXPECT_EQ(server.state().blocked, 1);
}

TEST_F(Lifetime, LogCallbackMayThrowBlockOrCallThePool) {
  std::latch unblock(1);
  std::atomic<Pool*> self{nullptr};
  std::atomic<int> lines{0};
  config.on_log = [&](LogLevel, std::string_view) {
    unblock.wait();
    (void)self.load()->stats();
    ++lines;
    throw std::runtime_error("the log is full");
  };
  Pool pool(config);
  for (int i = 0; i < 20; ++i) pool.acquire().discard();
  self = &pool;
  unblock.count_down();
  pool.close();
  EXPECT_GE(lines, 40);
}

TEST_F(Lifetime, CallbackMayDestroyThePool) {
  config.on_log = nullptr;  // The test may end before the close does.
  auto pool = std::make_shared<Pool>(config);
  Lease held = pool->acquire();
  pool->acquire_async(
      [pool](Lease lease, const std::exception_ptr&) { lease.execute("SELECT 2"); });
  pool.reset();
  held.release();
  EXPECT_TRUE(eventually([&] { return server.state().open == 0; }));
  EXPECT_EQ(server.count("SELECT 2"), 1);
}

TEST_F(Lifetime, ForkedChildCanNeitherUseNorCloseTheParentsConnections) {
  config.minimum_idle = config.maximum_pool_size = 2;
  Pool pool(config);
  Lease held = pool.acquire();
  pool.execute("SELECT 2");
  const auto is_refused = [](const auto& call) {
    return testing::Matches(testing::Throws<PoolClosedError>())(call);
  };
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = is_refused([&] { return pool.acquire(); }) &&
                         is_refused([&] { return held.execute("SELECT 3"); }) &&
                         is_refused([&] { return pool.stats(); });
    held.discard();
    pool.close();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_NO_THROW(held.execute("SELECT 3"));
}

}  // namespace
}  // namespace lumapool::test
