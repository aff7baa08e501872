// transaction_failures.cc: after a conflict or a swallowed error, the caller knows what was kept.
#include <atomic>
#include <latch>

#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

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

CONFORMANCE(Transactions, ALeaseMayRollBackWhatSqliteAlreadyHas, Speaks::sqlite) {
  create_items();
  Lease lease = pool().acquire();
  lease.execute("BEGIN");
  add(lease, 1);
  EXPECT_ERROR(ConstraintError, "",
               lease.execute("INSERT OR ROLLBACK INTO lumapool_item (id) VALUES (1)"));
  lease.execute("ROLLBACK");
  add(lease, 2);
  EXPECT_EQ(committed(), Ids{2});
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

CONFORMANCE(Transactions, WhatFollowsDdlIsStillRolledBack) {
  create_items();
  EXPECT_ERROR(Interruption, "", pool().transaction([&] {
    pool().execute("CREATE INDEX lumapool_by_name ON lumapool_item (name)");
    add(1);
    throw Interruption();
  }));
  EXPECT_EQ(committed(), Ids{});
}

CONFORMANCE(Transactions, WhatFollowsACommitInAProcedureIsStillRolledBack, Speaks::mariadb) {
  create_items();
  clean_up_with("DROP PROCEDURE lumapool_commit");
  outside().execute("CREATE OR REPLACE PROCEDURE lumapool_commit() COMMIT");
  EXPECT_ERROR(Interruption, "", pool().transaction([&] {
    pool().execute("CALL lumapool_commit(); INSERT INTO lumapool_item (id) VALUES (?)", 1);
    add(2);
    throw Interruption();
  }));
  EXPECT_EQ(committed(), Ids{});
}

CONFORMANCE(Transactions, AProcedureThatDoesNotCommitIsRolledBack, Speaks::mariadb) {
  create_items();
  clean_up_with(dialect.drop_that_body);
  outside().execute(dialect.script_with_a_body);
  outside().execute("DELETE FROM lumapool_item");
  EXPECT_ERROR(Interruption, "", pool().transaction([&] {
    pool().execute("CALL lumapool_add()");
    throw Interruption();
  }));
  EXPECT_EQ(committed(), Ids{});
}

CONFORMANCE(Transactions, TheBodyCannotEndOneWithSql) {
  create_items();
  EXPECT_ERROR(UsageError, "COMMIT", pool().transaction([&] {
    add(1);
    pool().execute("COMMIT");
  }));
  EXPECT_EQ(committed(), Ids{});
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
