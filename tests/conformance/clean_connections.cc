// clean_connections.cc: nothing that one borrower leaves reaches the next.
#include <future>

#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

using namespace std::chrono;

std::string observe(Lease& lease, const char* probe) {
  try {
    return lease.query_value<std::string>(probe);
  } catch (const SyntaxError&) {
    return "no such thing";
  }
}

CONFORMANCE(CleanConnections, AnOpenTransactionIsRolledBackHoweverItBegan) {
  create_items();
  const std::string begin = dialect.begin;
  Ids expected;
  for (const std::string& opening :
       {begin, "/* hidden */ " + begin + ';', "SELECT 1; " + begin,
        begin + "; SAVEPOINT s; ROLLBACK TO SAVEPOINT s", begin + "; COMMIT; " + begin}) {
    {
      Lease lease = pool().acquire();
      lease.execute(opening);
      add(lease, -1);
    }
    expected.push_back(std::ssize(expected));
    add(expected.back());
    ASSERT_EQ(committed(), expected) << opening;
  }
}

CONFORMANCE(CleanConnections, AFailedTransactionIsRolledBack) {
  create_items();
  {
    Lease lease = pool().acquire();
    lease.execute(dialect.begin);
    add(lease, 1);
    EXPECT_ERROR(ConstraintError, "", add(lease, 1));
  }
  add(2);
  EXPECT_EQ(committed(), Ids{2});
}

CONFORMANCE(CleanConnections, ABareSavepointIsRolledBack, Speaks::sqlite) {
  create_items();
  pool().acquire().execute("SAVEPOINT s; INSERT INTO lumapool_item (id) VALUES (1)");
  add(2);
  EXPECT_EQ(committed(), Ids{2});
}

CONFORMANCE(CleanConnections, WorkWithAutocommitOffIsRolledBack, Speaks::mariadb) {
  create_items();
  pool().acquire().execute("SET autocommit = 0; INSERT INTO lumapool_item (id) VALUES (1)");
  add(2);
  EXPECT_EQ(committed(), Ids{2});
}

CONFORMANCE(CleanConnections, ALeaseMayRunItsOwnTransaction) {
  create_items();
  Lease lease = pool().acquire();
  for (const auto& [id, ending] : {std::pair{1, "COMMIT"}, {2, "ROLLBACK"}}) {
    lease.execute(dialect.begin);
    add(lease, id);
    lease.execute(ending);
  }
  add(lease, 3);
  EXPECT_EQ(committed(), Ids({1, 3}));
}

CONFORMANCE(CleanConnections, ADiscardedOneCommitsNothing) {
  create_items();
  Lease lease = pool().acquire();
  lease.execute(dialect.begin);
  add(lease, 1);
  lease.discard();
  add(2);
  EXPECT_EQ(committed(), Ids{2});
  EXPECT_EQ(pool().stats().opened, 2);
}

CONFORMANCE(CleanConnections, NoStateLeaks, &Dialect::setting) {
  for (const auto& [change, probe] : dialect.state_changes) {
    SCOPED_TRACE(change);
    Lease lease = pool().acquire();
    const std::string fresh = observe(lease, probe);
    lease.execute(change);
    EXPECT_NE(observe(lease, probe), fresh) << "the change lasts as long as the lease";
    lease.release();
    lease = pool().acquire();
    EXPECT_EQ(observe(lease, probe), fresh);

    lease.release();
    pool().acquire().execute(change);  // With no probe beside it to cause the reset.
    lease = pool().acquire();
    EXPECT_EQ(observe(lease, probe), fresh);
  }
}

CONFORMANCE(CleanConnections, NoStateLeaksFromAnUnknownRoutine, Speaks::postgres) {
  clean_up_with("DROP FUNCTION lumapool_tune");
  outside().execute(
      "CREATE OR REPLACE FUNCTION lumapool_tune() RETURNS text LANGUAGE sql "
      "AS $$ SELECT set_config('work_mem', '77MB', false) $$");
  EXPECT_EQ(pool().query_value<std::string>("SELECT lumapool_tune()"), "77MB");
  EXPECT_NE(pool().query_value<std::string>("SHOW work_mem"), "77MB");
}

CONFORMANCE(CleanConnections, ResetAlwaysUndoesWhatAViewDid, Speaks::postgres) {
  clean_up_with("DROP VIEW lumapool_tuned");
  outside().execute(
      "CREATE OR REPLACE VIEW lumapool_tuned AS SELECT set_config('work_mem', '77MB', false)");
  config.reset = Reset::always;
  EXPECT_EQ(pool().query_value<std::string>("SELECT * FROM lumapool_tuned"), "77MB");
  EXPECT_NE(pool().query_value<std::string>("SHOW work_mem"), "77MB");
}

CONFORMANCE(CleanConnections, AResetBringsBackTheSetUp) {
  config.connection_init_sql =
      "CREATE TEMPORARY TABLE lumapool_set_up (n INTEGER); INSERT INTO lumapool_set_up VALUES (1)";
  config.after_connect = [](Lease& lease) {
    lease.execute("UPDATE lumapool_set_up SET n = n + 1");
  };
  for (int borrower = 0; borrower < 3; ++borrower) {
    Lease lease = pool().acquire();
    EXPECT_EQ(lease.query_value<int>("SELECT n FROM lumapool_set_up"), 2);
    lease.execute("CREATE TEMPORARY TABLE lumapool_left (n INTEGER)");
  }
}

CONFORMANCE(CleanConnections, AResetKeepsWhatTheDriverNeedsToReadValues) {
  using Record = std::tuple<std::string, Blob, Date, double>;
  const Record record{"grüße 😀", Blob(2, std::byte{0xff}), 2024y / 2 / 3, 0.125};
  create_table("lumapool_value", "s {text}, b {blob}, d DATE, r DOUBLE PRECISION");
  pool().acquire().execute("CREATE TEMPORARY TABLE lumapool_left (n INTEGER)");
  pool().execute_batch("INSERT INTO lumapool_value VALUES (?, ?, ?, ?)", std::array{record});
  EXPECT_EQ(pool().query_value<Record>("SELECT * FROM lumapool_value"), record);
  EXPECT_EQ(outside().query_value<Record>("SELECT * FROM lumapool_value"), record);
}

CONFORMANCE(CleanConnections, AReadOnlyPoolStaysSo, &Dialect::setting) {
  create_items();
  config.read_only = true;
  EXPECT_ERROR(ReadOnlyError, "", add(1));
  pool().transaction({.read_only = true}, [] {});
  EXPECT_ERROR(ReadOnlyError, "", pool().transaction([&] { add(2); }));
  pool().acquire().execute(dialect.setting);
  EXPECT_ERROR(ReadOnlyError, "", add(3));
}

CONFORMANCE(CleanConnections, ThePoolsIsolationOutlastsAReset, &Dialect::isolation,
            &Dialect::setting) {
  config.transaction_isolation = Isolation::serializable;
  EXPECT_EQ(pool().query_value<std::string>(dialect.isolation), "serializable");
  pool().acquire().execute(dialect.setting);
  EXPECT_EQ(pool().query_value<std::string>(dialect.isolation), "serializable");
}

CONFORMANCE(CleanConnections, ThePoolsSchemaOutlastsAReset, &Dialect::schema, &Dialect::setting) {
  config.schema = "information_schema";
  EXPECT_EQ(pool().query_value<std::string>(dialect.schema), config.schema);
  pool().acquire().execute(dialect.setting);
  EXPECT_EQ(pool().query_value<std::string>(dialect.schema), config.schema);
}

CONFORMANCE(CleanConnections, AResetKeepsTheSessionAndItsStatements, Speaks::postgres) {
  constexpr const char* prepared_at =
      "SELECT max(prepare_time) FROM pg_prepared_statements WHERE statement LIKE ?";
  Lease lease = pool().acquire();
  for (int i = 0; i < warm_runs; ++i) lease.execute("SELECT 77 + ?", 1);
  const auto first_prepared = lease.query_value<Timestamp>(prepared_at, "%77 +%");
  lease.execute(dialect.setting);
  lease.release();
  EXPECT_EQ(pool().query_value<int>("SELECT 77 + ?", 1), 78);
  EXPECT_EQ(pool().query_value<Timestamp>(prepared_at, "%77 +%"), first_prepared);
}

CONFORMANCE(CleanConnections, APlainBorrowersReturnCostsNoRoundTrip, Can::sit_behind_proxy) {
  constexpr const char* update = "UPDATE lumapool_item SET name = lower(name) WHERE id = ?";
  create_items({1});
  const test::Proxy& proxy = use_proxy();
  for (int i = 0; i < warm_runs; ++i) pool().execute(update, 1);
  const auto before = proxy.round_trips();
  for (int i = 0; i < 50; ++i) pool().execute(update, 1);
  EXPECT_LT(proxy.round_trips() - before, 60);  // A stalled machine causes a validation or two.
  EXPECT_EQ(proxy.accepted_connections(), 1);
}

CONFORMANCE(CleanConnections, ThePoolRefusesWhatTheReturnWouldUndo, &Dialect::setting) {
  create_items();
  EXPECT_ERROR(UsageError, "transaction", pool().execute(dialect.begin));
  EXPECT_ERROR(UsageError, "connection_init_sql",
               pool().execute("INSERT INTO lumapool_item (id) VALUES (1); "
                              "CREATE TEMPORARY TABLE lumapool_left (n INTEGER)"));
  EXPECT_EQ(committed(), Ids{}) << "no part of a refused script runs";
  EXPECT_ERROR(UsageError, "lease", pool().execute(dialect.setting));
  EXPECT_ERROR(UsageError, "lease", pool().query(dialect.setting));
  pool().transaction([&] { pool().execute(dialect.setting); });
}

CONFORMANCE(CleanConnections, ManyThreadsShareAFew) {
  create_items();
  config.maximum_pool_size = 2;
  Pool& shared = pool();
  std::vector<std::future<void>> threads;
  for (int first = 0; first < 200; first += 25) {
    threads.push_back(std::async(std::launch::async, [&, first] {
      for (int id = first; id < first + 25; ++id) {
        add(id);
        EXPECT_EQ(shared.query_value<int>("SELECT id FROM lumapool_item WHERE id = ?", id), id);
        EXPECT_LE(shared.stats().total, 2);
      }
    }));
  }
  for (auto& thread : threads) thread.get();
  EXPECT_EQ(committed().size(), 200);
  EXPECT_LE(shared.stats().opened, 2);
}

CONFORMANCE(CleanConnections, ALeaseAndItsRowsMoveBetweenThreads) {
  Lease lease = pool().acquire();
  Rows rows = std::async(std::launch::async, [&] { return lease.query(series(500)); }).get();
  EXPECT_EQ(std::ranges::distance(rows), 500);
  std::async(std::launch::async, [&] { lease.release(); }).get();
  EXPECT_EQ(pool().query_value<int>("SELECT 42"), 42);
}

}  // namespace
}  // namespace lumapool::conformance
