// transactions.cc: what is committed, what is not, and that the caller always knows which.
#include <atomic>
#include <future>
#include <latch>

#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

using namespace std::chrono_literals;

constexpr const char* rename_item = "UPDATE lumapool_item SET name = ? WHERE id = ?";
constexpr const char* name_of_first = "SELECT name FROM lumapool_item WHERE id = 1";

/// Whether `action` threw an E, which is swallowed as a careless application would.
template <typename E, typename Action>
bool swallows(const Action& action) {
  try {
    action();
    return false;
  } catch (const E&) {
    return true;
  }
}

/// Runs `side` for 1 and for 2 at the same time.
void on_two_threads(const std::function<void(int)>& side) {
  auto second = std::async(std::launch::async, side, 2);
  side(1);
  second.get();
}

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

CONFORMANCE(Transactions, AreRetriedOnlyOnRequestAndOnlyForRetryableErrors) {
  create_items();
  int attempts = 0;
  const auto conflict_twice = [&] {
    add(++attempts);
    if (attempts % 3 != 0) throw RetryableError("conflict", "40001");
  };
  EXPECT_ERROR(RetryableError, "", pool().transaction(conflict_twice));
  EXPECT_EQ(std::exchange(attempts, 0), 1);
  EXPECT_ERROR(RetryableError, "", pool().transaction({.retries = 1}, conflict_twice));
  EXPECT_EQ(std::exchange(attempts, 0), 2);
  pool().transaction({.retries = 5}, conflict_twice);
  EXPECT_EQ(committed(), Ids{3});
  EXPECT_ERROR(ConstraintError, "", pool().transaction({.retries = 5}, [&] { add(attempts++); }));
  EXPECT_EQ(attempts, 4);
}

CONFORMANCE(Transactions, ASerializationFailureIsRetried, Speaks::postgres) {
  create_items({1});
  int attempts = 0;
  pool().transaction({.isolation = Isolation::serializable, .retries = 1}, [&] {
    const auto name = pool().query_value<std::string>(name_of_first);
    if (++attempts == 1) outside().execute(rename_item, "theirs", 1);
    pool().execute(rename_item, name + " and ours", 1);
  });
  EXPECT_EQ(outside().query_value<std::string>(name_of_first), "theirs and ours");
}

CONFORMANCE(Transactions, ASwallowedDeadlockCommitsNothing, &Dialect::has_row_locks) {
  create_items({1, 2});
  config.maximum_pool_size = 2;
  Pool& shared = pool();
  std::latch both_locked(2);
  std::atomic<int> victim = 0;
  on_two_threads([&](int id) {
    const bool rolled_back = swallows<RolledBackError>([&] {
      shared.transaction([&] {
        shared.execute(rename_item, "mine", id);
        both_locked.arrive_and_wait();
        if (swallows<RetryableError>([&] { shared.execute(rename_item, "too", 3 - id); }))
          victim = id;
        swallows<SqlError>([&] { add(10 + id); });  // MariaDB is back in autocommit by now.
      });
    });
    EXPECT_EQ(rolled_back, victim == id);
  });
  EXPECT_EQ(committed(), Ids({1, 2, 13 - victim}));
}

CONFORMANCE(Transactions, ThatReadAndThenWriteLoseNoUpdate) {
  create_items({0});
  config.maximum_pool_size = 2;
  Pool& shared = pool();
  on_two_threads([&](int /*id*/) {
    for (int i = 0; i < 10; ++i) {
      shared.transaction({.isolation = Isolation::serializable, .retries = 50}, [&] {
        shared.execute("UPDATE lumapool_item SET id = ?",
                       shared.query_value<int>("SELECT id FROM lumapool_item") + 1);
      });
    }
  });
  EXPECT_EQ(committed(), Ids{20});
}

CONFORMANCE(Transactions, AfterASwallowedErrorTheRestCommitsOrTheCommitThrows) {
  create_items();
  const bool rolled_back = swallows<RolledBackError>([&] {
    pool().transaction([&] {
      add(1);
      EXPECT_ERROR(ConstraintError, "", add(1));
    });
  });
  EXPECT_EQ(committed(), rolled_back ? Ids{} : Ids{1});
}

CONFORMANCE(Transactions, ASwallowedRollbackBySqliteCommitsNothing, Speaks::sqlite) {
  create_items();
  EXPECT_ERROR(RolledBackError, "", pool().transaction([&] {
    add(1);
    EXPECT_ERROR(ConstraintError, "",
                 pool().execute("INSERT OR ROLLBACK INTO lumapool_item (id) VALUES (1)"));
    swallows<SqlError>([&] { add(2); });
  }));
  EXPECT_EQ(committed(), Ids{});
}

CONFORMANCE(Transactions, DdlNeverCommitsOneEarly) {
  create_items();
  clean_up_with("DROP TABLE IF EXISTS lumapool_new");
  EXPECT_ERROR(Interruption, "", pool().transaction([&] {
    add(1);
    // Where DDL would commit, it is refused.
    swallows<UsageError>([&] { pool().execute("CREATE TABLE lumapool_new (n INTEGER)"); });
    throw Interruption();
  }));
  EXPECT_EQ(committed(), Ids{});
  EXPECT_ERROR(SyntaxError, "", pool().execute("SELECT * FROM lumapool_new"));
}

CONFORMANCE(Transactions, ACommitThatFailsThrowsItsCause, &Dialect::has_deferred_constraints) {
  create_items();
  create_table("lumapool_part",
               "item BIGINT REFERENCES lumapool_item DEFERRABLE INITIALLY DEFERRED");
  config.connection_init_sql = dialect.check_foreign_keys;
  EXPECT_ERROR(ConstraintError, "", pool().transaction([&] {
    add(1);
    pool().execute("INSERT INTO lumapool_part VALUES (9)");
  }));
  add(2);
  EXPECT_EQ(committed(), Ids{2});
}

CONFORMANCE(Transactions, ALostAnswerToCommitIsUnknownAndNotRetried, Can::sit_behind_proxy) {
  create_items();
  test::Proxy& proxy = use_proxy();
  int attempts = 0;
  EXPECT_ERROR(CommitUnknownError, "", pool().transaction({.retries = 3}, [&] {
    add(++attempts);
    proxy.cut_answer_to("COMMIT");
  }));
  EXPECT_EQ(committed(), Ids{1});
}

}  // namespace
}  // namespace lumapool::conformance
