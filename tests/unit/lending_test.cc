// lending_test.cc: borrowing, waiting and cancelling, on real threads.
#include <barrier>
#include <future>
#include <thread>

#include "lumapool/integration.h"
#include "tests/support/eventually.h"
#include "tests/unit/pool_of_one.h"

namespace lumapool::test {
namespace {

using Lending = PoolOfOne;

TEST_F(Lending, StatsFollowBorrowsAndTheThreadGetsItsConnectionBack) {
  config.minimum_idle = config.maximum_pool_size = 3;
  Pool pool(config);
  ASSERT_TRUE(eventually([&] { return pool.stats().idle == 3; }));
  Lease lease = pool.acquire();
  const int first = session_of(lease).number;
  EXPECT_THAT(pool.stats(), testing::FieldsAre(3, 2, 1, 0, 0, 1, 0, 3, 0));
  lease.release();
  EXPECT_EQ(pool.query_value<int>("SELECT session"), first);
  EXPECT_THAT(pool.stats(), testing::FieldsAre(3, 3, 0, 0, 0, 2, 0, 3, 0));
}

TEST_F(Lending, WaitersAreServedInOrderOnceTheyHaveWaited) {
  Pool pool(config);
  Lease held = pool.acquire();
  std::vector<int> order;
  std::vector<std::future<void>> waiters;
  waiters.reserve(5);
  for (int i = 0; i < 5; ++i) {
    waiters.push_back(queue_up(pool, [&, i] {
      const Lease lease = pool.acquire(std::chrono::hours::max());
      order.push_back(i);
    }));
  }
  std::this_thread::sleep_for(2ms);  // Past the time in which they may be overtaken.
  held.release();
  held = pool.acquire();
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Lending, NestedBorrowIsExplainedAtOnceAndInItsTimeout) {
  Pool pool(config);
  const std::string place = "lending_test.cc:" + std::to_string(__LINE__ + 1);
  const Lease held = pool.acquire();
  EXPECT_THAT([&] { return pool.acquire(10ms); },
              ThrowsMessage<TimeoutError>(AllOf(HasSubstr("deadlock"), HasSubstr(place))));
  EXPECT_TRUE(eventually([&] { return log().find("deadlock") != std::string::npos; }));
  EXPECT_THAT([&] { return std::async([&] { return pool.acquire(0s); }).get(); },
              ThrowsMessage<TimeoutError>(AllOf(Not(HasSubstr("deadlock")), HasSubstr(place))));
  EXPECT_EQ(pool.stats().timeouts, 2);
}

TEST_F(Lending, AsyncBorrowsAreNeverTakenForADeadlock) {
  Pool pool(config);
  const auto borrow = [&] {
    const auto lent = std::make_shared<std::promise<Lease>>();
    pool.acquire_async(
        [lent](Lease lease, const std::exception_ptr&) { lent->set_value(std::move(lease)); });
    return lent->get_future();
  };
  Lease held = borrow().get();
  for (int round = 0; round < 500; ++round) {
    std::future<Lease> next = borrow();
    held.release();
    held = next.get();
  }
  held.release();
  pool.close();
  EXPECT_THAT(log(), Not(HasSubstr("deadlock")));
}

TEST_F(Lending, StopTokenEndsAWaitAndAStoppedOneBorrowsNothing) {
  Pool pool(config);
  Lease held = pool.acquire();
  std::stop_source stop;
  auto waiter = queue_up(pool, [&] { return pool.acquire(stop.get_token()); });
  std::promise<std::exception_ptr> called;
  pool.acquire_async([&](Lease, const std::exception_ptr& error) { called.set_value(error); },
                     stop.get_token());
  stop.request_stop();
  EXPECT_THROW(waiter.get(), CancelledError);
  EXPECT_THROW(std::rethrow_exception(called.get_future().get()), CancelledError);
  held.release();
  EXPECT_THROW((void)pool.acquire(stop.get_token()), CancelledError);
}

TEST_F(Lending, CancellingAtTheHandOffStrandsNobodyAndLosesNothing) {
  Pool pool(config);
  std::stop_source stop;
  std::barrier round(4);
  constexpr int rounds = 10'000;
  const auto each_round = [&](auto step) {
    return std::jthread([&round, step] {
      for (int i = 0; i < rounds; ++i) {
        round.arrive_and_wait();
        step(i);
        round.arrive_and_wait();
      }
    });
  };
  const auto quitter = each_round([&](int i) {
    try {
      (void)pool.acquire(i % 2 == 0 ? 20'000'000us : 30us, stop.get_token());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): either outcome is right.
    }
  });
  const auto stayer = each_round([&](int) { EXPECT_NO_THROW((void)pool.acquire()); });
  const auto canceller = each_round([&](int) { stop.request_stop(); });
  for (int i = 0; i < rounds; ++i) {
    Lease held = pool.acquire();
    stop = {};
    round.arrive_and_wait();
    std::this_thread::yield();
    held.release();
    round.arrive_and_wait();
  }
  EXPECT_EQ(pool.stats().idle, 1);
  EXPECT_EQ(server.state().opened, 1);
}

TEST_F(Lending, TryAcquireWaitsForThePoolsOwnWorkButNotForABorrowerOrAnOutage) {
  config.validation_timeout = 1h;
  Pool pool(config);
  std::optional<Lease> lease = pool.try_acquire();
  ASSERT_TRUE(lease);
  EXPECT_FALSE(pool.try_acquire());
  lease->execute("BEGIN");
  lease.reset();
  lease = pool.try_acquire();
  ASSERT_TRUE(lease);
  server.set(&State::down, true);
  lease->discard();
  EXPECT_FALSE(pool.try_acquire());
}

TEST_F(Lending, MaxWaitersShedsLoad) {
  config.max_waiters = 1;
  Pool pool(config);
  Lease held = pool.acquire();
  auto waiter = queue_up(pool, [&] { return pool.acquire(); });
  EXPECT_THAT([&] { return pool.acquire(); },
              ThrowsMessage<OverloadError>(HasSubstr("max_waiters")));
  held.release();
  EXPECT_TRUE(waiter.get());
}

TEST_F(Lending, ConnectUnderWayCountsAcrossAReconfiguration) {
  config.lazy = true;
  config.after_connect = [](Lease&) { std::this_thread::sleep_for(50ms); };
  Pool pool(config);
  auto waiter = queue_up(pool, [&] { return pool.acquire(); });
  config.statement_cache_size = 5;
  pool.reconfigure(config);
  EXPECT_TRUE(waiter.get());
  EXPECT_EQ(server.state().peak, 1);
}

TEST_F(Lending, TransactionEndedBehindThePoolsBackRunsNothingMore) {
  Pool pool(config);
  EXPECT_THROW(pool.transaction([](Lease& lease) {
    integration::statement_ran(lease, "ROLLBACK");
    lease.execute("INSERT 1");
  }),
               RolledBackError);
  EXPECT_EQ(server.count("INSERT 1"), 0);
}

TEST_F(Lending, StatementTimeoutLeavesASocketlessCallBehindWithItsOwnArguments) {
  config.statement_timeout = 200ms;
  Pool pool(config);
  server.set(&State::frozen, true);
  EXPECT_THROW(pool.execute(std::string("UPDATE t SET a = ?"), std::string(100, 'x')),
               TimeoutError);
  EXPECT_TRUE(eventually([&] { return server.count("CANCEL") == 1; }));
  server.set(&State::frozen, false);
  config.statement_timeout = 1min;
  pool.reconfigure(config);
  EXPECT_EQ(pool.query_value<int>("SELECT session"), 2);
}

TEST_F(Lending, TransactionsLeaseCannotBeReturnedEarlyOrKept) {
  Pool pool(config);
  Lease kept;
  pool.transaction([&](Lease& lease) {
    kept = std::move(lease);
    EXPECT_FALSE(pool.try_acquire());
  });
  EXPECT_THROW(kept.execute("SELECT 1"), UsageError);
  pool.transaction([&](Lease& lease) {
    lease.release();
    EXPECT_FALSE(pool.try_acquire());
  });
  EXPECT_EQ(server.count("COMMIT"), 2);
}

}  // namespace
}  // namespace lumapool::test
