// transactions.cc: committing, joining, nesting, and each option.
#include <future>
#include <latch>

#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

using namespace std::chrono_literals;

CONFORMANCE(Transactions, CommitOnReturnAndRollBackOnAThrow) {
  create_items();
  EXPECT_EQ(pool().transaction([&](Lease& lease) {
    add(lease, 1);
    EXPECT_EQ(committed(), Ids{});
    return lease.query_value<int>("SELECT count(*) FROM lumapool_item");
  }),
            1);
  EXPECT_ERROR(Interruption, "", pool().transaction([&](Lease& lease) {
    add(lease, 2);
    throw Interruption();
  }));
  EXPECT_ERROR(ConstraintError, "", pool().transaction([&](Lease& lease) {
    add(lease, 3);
    add(lease, 1);
  }));
  EXPECT_EQ(committed(), Ids{1});
  EXPECT_EQ(pool().stats().opened, 1);
}

CONFORMANCE(Transactions, LeaveTheConnectionInAutocommit) {
  create_items();
  pool().transaction([&] { add(1); });
  add(2);
  EXPECT_EQ(committed(), Ids({1, 2}));
  EXPECT_ERROR(Interruption, "", pool().transaction([] { throw Interruption(); }));
  add(3);
  EXPECT_EQ(committed(), Ids({1, 2, 3}));
}

CONFORMANCE(Transactions, AreJoinedByVerbsButNotByAcquireOrAnotherThread) {
  constexpr const char* count = "SELECT count(*) FROM lumapool_item";
  create_items();
  config.maximum_pool_size = 2;
  pool().transaction([&] {
    add(1);
    EXPECT_EQ(pool().query_value<int>(count), 1);
    EXPECT_EQ(pool().query(count).begin()->get<int>(0), 1);
    EXPECT_EQ(pool().stats().active, 1);
    EXPECT_EQ(pool().acquire().query_value<int>(count), 0);
    EXPECT_EQ(std::async(std::launch::async, [&] { return pool().query_value<int>(count); }).get(),
              0);
  });
}

CONFORMANCE(Transactions, AnInnerOneJoins) {
  create_items();
  pool().transaction([&] {
    pool().transaction([&] { add(1); });
    EXPECT_EQ(committed(), Ids{});
  });
  EXPECT_ERROR(RolledBackError, "", pool().transaction([&] {
    add(2);
    swallows<Interruption>([&] { pool().transaction([] { throw Interruption(); }); });
  }));
  EXPECT_ERROR(UsageError, "isolation",
               pool().transaction({.isolation = Isolation::serializable}, [&] {
                 pool().transaction({.isolation = Isolation::read_committed}, [&] { add(3); });
               }));
  EXPECT_EQ(committed(), Ids{1});
}

CONFORMANCE(Transactions, ASavepointUndoesOnlyTheInnerWork) {
  constexpr TransactionOptions savepoint{.propagation = Propagation::savepoint};
  create_items();
  pool().transaction([&] {
    add(1);
    EXPECT_ERROR(ConstraintError, "", pool().transaction(savepoint, [&] {
      pool().transaction(savepoint, [&] { add(2); });
      pool().transaction([&] { add(1); });
    }));
    pool().transaction(savepoint, [&] { add(3); });
    EXPECT_EQ(committed(), Ids{});
  });
  EXPECT_EQ(committed(), Ids({1, 3}));
}

CONFORMANCE(Transactions, AnIndependentOneOutlastsTheOuter, &Dialect::has_row_locks) {
  create_items();
  config.maximum_pool_size = 2;
  EXPECT_ERROR(Interruption, "", pool().transaction([&] {
    add(1);
    pool().transaction({.propagation = Propagation::independent}, [&] { add(2); });
    add(3);
    throw Interruption();
  }));
  EXPECT_EQ(committed(), Ids{2});
}

CONFORMANCE(Transactions, IndependentOnesThatStarveThePoolSaySo, &Dialect::has_row_locks) {
  create_items();
  config.maximum_pool_size = config.minimum_idle = 2;
  ASSERT_TRUE(test::eventually([&] { return pool().stats().idle == 2; }));
  config.connection_timeout = 300ms;
  pool().reconfigure(config);
  std::latch both_began(2);
  std::latch both_starved(2);
  on_two_threads([&](int id) {
    EXPECT_ERROR(Interruption, "", pool().transaction([&] {
      add(id);
      both_began.arrive_and_wait();
      EXPECT_ERROR(TimeoutError, "transactions.cc",
                   pool().transaction({.propagation = Propagation::independent}, [] {}));
      both_starved.arrive_and_wait();
      throw Interruption();
    }));
  });
  EXPECT_EQ(committed(), Ids{});
}

CONFORMANCE(Transactions, IsolationHoldsForOneTransaction, &Dialect::has_row_locks) {
  create_items({1});
  int change = 0;
  const auto sees_change = [&](Isolation isolation) {
    return pool().transaction({.isolation = isolation}, [&] {
      const auto before = pool().query_value<std::string>(name_of_first);
      outside().execute(rename_item, std::to_string(++change), 1);
      return pool().query_value<std::string>(name_of_first) != before;
    });
  };
  const bool by_default = sees_change(Isolation::server_default);
  EXPECT_TRUE(sees_change(Isolation::read_committed));
  EXPECT_EQ(sees_change(Isolation::server_default), by_default);
  EXPECT_FALSE(sees_change(Isolation::repeatable_read));
  EXPECT_EQ(sees_change(Isolation::server_default), by_default);
}

CONFORMANCE(Transactions, ReadOnlyHoldsForOneTransaction) {
  create_items({1});
  pool().transaction({.read_only = true},
                     [&] { EXPECT_EQ(pool().query_value<std::string>(name_of_first), "item 1"); });
  add(2);
  EXPECT_ERROR(ReadOnlyError, "", pool().transaction({.read_only = true}, [&] { add(3); }));
  add(4);
  EXPECT_EQ(committed(), Ids({1, 2, 4}));
}

CONFORMANCE(Transactions, ATimeoutEndsTheRunningStatement, &Dialect::slow_query, Can::cancel) {
  create_items();
  const auto start = std::chrono::steady_clock::now();
  EXPECT_ERROR(TimeoutError, "", pool().transaction({.timeout = 200ms}, [&] {
    add(1);
    pool().execute(dialect.slow_query);
  }));
  add(1);  // Waits for the lock, so the server has let go of it too.
  EXPECT_LT(std::chrono::steady_clock::now() - start, 20s);
}

CONFORMANCE(Transactions, NoneCommitsAfterItsTimeout) {
  create_items();
  EXPECT_ERROR(TimeoutError, "", pool().transaction({.timeout = 50ms}, [&] {
    add(1);
    std::this_thread::sleep_for(60ms);
  }));
  EXPECT_EQ(committed(), Ids{});
}

}  // namespace
}  // namespace lumapool::conformance
