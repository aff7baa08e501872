// failures.cc: each error has its kind, and only a dead connection is dropped.
#include <fmt/format.h>

#include <future>

#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

using namespace std::chrono_literals;

/// Ends a session from another client, and waits until the server has let go of it.
void kill(Pool& outside, const Dialect& dialect, std::int64_t session) {
  outside.execute(fmt::format(fmt::runtime(dialect.kill_session), session));
  const std::string count = fmt::format(fmt::runtime(dialect.count_session), session);
  ASSERT_TRUE(test::eventually([&] { return outside.query_value<int>(count) == 0; }));
}

CONFORMANCE(Errors, EveryKindOfConstraintIsAConstraintError) {
  create_items({1});
  create_table("lumapool_part",
               "item BIGINT NOT NULL, weight INTEGER, CONSTRAINT has_weight CHECK (weight > 0), "
               "FOREIGN KEY (item) REFERENCES lumapool_item (id)");
  config.connection_init_sql = dialect.check_foreign_keys;
  constexpr const char* insert = "INSERT INTO lumapool_part VALUES (?, ?)";
  EXPECT_ERROR(ConstraintError, "", add(1));
  EXPECT_ERROR(ConstraintError, "item", pool().execute(insert, nullptr, 1));
  EXPECT_ERROR(ConstraintError, "weight", pool().execute(insert, 1, 0));
  EXPECT_ERROR(ConstraintError, "", pool().execute(insert, 9, 1));
  EXPECT_EQ(pool().execute(insert, 1, 1), 1);
  EXPECT_EQ(pool().stats().opened, 1);
}

CONFORMANCE(Errors, BadGrammarAndUnknownNamesAreSyntaxErrors) {
  create_items();
  EXPECT_ERROR(SyntaxError, "FORM", pool().execute("SELECT * FORM lumapool_item"));
  EXPECT_ERROR(SyntaxError, "lumapool_absent", pool().query("SELECT * FROM lumapool_absent"));
  EXPECT_ERROR(SyntaxError, "größe", pool().execute("SELECT größe FROM lumapool_item"));
  EXPECT_EQ(pool().stats().opened, 1);
  EXPECT_ERROR(SyntaxError, "lumapool_absent", pool().execute("SELECT lumapool_absent(1)"));
}

CONFORMANCE(Errors, AnotherDatabasesSqlIsOnlyAnSqlError) {
  EXPECT_STREQ(detect_dialect(pool()).name, dialect.name);
}

CONFORMANCE(Errors, TheServersSqlstateComesThrough, Speaks::postgres) {
  create_items({1});
  try {
    add(1);
    FAIL() << "the key is taken";
  } catch (const ConstraintError& error) {
    EXPECT_EQ(error.sqlstate(), "23505");
  }
}

CONFORMANCE(Errors, TheServersNumberComesThrough, Speaks::mariadb) {
  create_items({1});
  try {
    add(1);
    FAIL() << "the key is taken";
  } catch (const ConstraintError& error) {
    EXPECT_EQ(error.vendor_code(), 1062);
    EXPECT_EQ(error.sqlstate(), "23000");
  }
}

CONFORMANCE(Errors, ACancelledStatementKeepsItsConnection, &Dialect::cancel_statement) {
  Lease lease = pool().acquire();
  const auto session = lease.query_value<std::int64_t>(dialect.session_id);
  auto slow = std::async(std::launch::async, [&] { lease.execute(dialect.slow_query); });
  do {
    outside().execute(fmt::format(fmt::runtime(dialect.cancel_statement), session));
  } while (slow.wait_for(200ms) != std::future_status::ready);
  EXPECT_ERROR(StatementCancelledError, "", slow.get());
  // A last, needless cancel may still hit one statement.
  EXPECT_TRUE(test::eventually([&] {
    try {
      return lease.query_value<std::int64_t>(dialect.session_id) == session;
    } catch (const StatementCancelledError&) {
      return false;
    }
  }));
}

CONFORMANCE(Errors, StatementTimeoutEndsAVerb, &Dialect::slow_query, Can::cancel) {
  pool().execute("SELECT 1");
  config.statement_timeout = 200ms;
  pool().reconfigure(config);
  EXPECT_ERROR(TimeoutError, "statement_timeout", pool().execute(dialect.slow_query));
  config.statement_timeout = 1min;
  pool().reconfigure(config);
  EXPECT_EQ(pool().query_value<int>(series(1, "n + ?"), 41), 42);
  EXPECT_EQ(std::ranges::distance(pool().query(series(1000))), 1000);
}

CONFORMANCE(Errors, ATimeoutHasTheServerKillTheStatement, Speaks::mariadb, Can::cancel) {
  const auto kills = [&] {
    return outside().query_value<int>(
        "SELECT variable_value FROM information_schema.global_status"
        " WHERE variable_name = 'COM_KILL'");
  };
  const int before = kills();
  pool().execute("SELECT 1");
  config.statement_timeout = 500ms;
  pool().reconfigure(config);
  EXPECT_THROW(pool().execute(dialect.slow_query), TimeoutError);
  EXPECT_TRUE(test::eventually([&] { return kills() > before; }));
}

CONFORMANCE(Errors, AWrongPasswordFailsAtOnceAndIsNotShown, Can::sit_behind_proxy) {
  const test::Proxy& proxy = use_proxy();
  config.password = "not-the-password";
  try {
    pool();
    FAIL() << "the server let a wrong password in";
  } catch (const LoginError& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find(config.username), std::string::npos) << message;
    EXPECT_EQ(message.find(config.password), std::string::npos) << message;
  }
  EXPECT_LE(proxy.accepted_connections(), 2);  // A client library may try with and without TLS.
}

CONFORMANCE(DeadConnections, OneThatWasIdleForLongIsNeverLent, &Dialect::kill_session) {
  const auto session = pool().query_value<std::int64_t>(dialect.session_id);
  kill(outside(), dialect, session);
  std::this_thread::sleep_for(700ms);  // Past the half second in which it is trusted.
  EXPECT_NE(pool().query_value<std::int64_t>(dialect.session_id), session);
}

CONFORMANCE(DeadConnections, AWatchedOneIsRetiredWithNoBorrow, &Dialect::kill_session,
            Can::expose_socket) {
  kill(outside(), dialect, pool().query_value<std::int64_t>(dialect.session_id));
  EXPECT_TRUE(test::eventually([&] { return pool().stats().closed == 1; }));
  EXPECT_EQ(pool().query_value<int>("SELECT 42"), 42);
}

CONFORMANCE(DeadConnections, AHeldOneFailsAndNeverReconnectsUnseen, &Dialect::kill_session) {
  create_items();
  Lease lease = pool().acquire();
  add(lease, 1);
  kill(outside(), dialect, lease.query_value<std::int64_t>(dialect.session_id));
  EXPECT_ERROR(ConnectionError, "", add(lease, 2));
  EXPECT_ERROR(ConnectionError, "", add(lease, 3));
  lease.release();
  add(4);
  EXPECT_EQ(committed(), Ids({1, 4}));
}

CONFORMANCE(DeadConnections, ATransactionOnOneCommitsNothing, &Dialect::kill_session) {
  create_items();
  EXPECT_ERROR(ConnectionError, "", pool().transaction([&] {
    add(1);
    kill(outside(), dialect, pool().query_value<std::int64_t>(dialect.session_id));
    add(2);
  }));
  add(3);
  EXPECT_EQ(committed(), Ids{3});
}

CONFORMANCE(DeadConnections, OneThatDiesDirtyIsReplaced, &Dialect::kill_session) {
  Lease lease = pool().acquire();
  lease.execute(dialect.begin);
  kill(outside(), dialect, lease.query_value<std::int64_t>(dialect.session_id));
  lease.release();
  EXPECT_EQ(pool().query_value<int>("SELECT 42"), 42);
}

CONFORMANCE(DeadConnections, AStatementWhoseAnswerIsLostIsNotSentAgain, Can::sit_behind_proxy) {
  create_items({1});
  test::Proxy& proxy = use_proxy();
  constexpr const char* append =
      "INSERT INTO lumapool_item SELECT max(id) + 1, ? FROM lumapool_item";
  for (int i = 0; i < warm_runs; ++i) pool().execute(append, "kept");
  const std::string marker = "333333";  // On the wire as text and as hex digits alike.
  proxy.cut_answer_to(marker);
  EXPECT_ERROR(ConnectionError, "", pool().execute(append, marker));
  EXPECT_EQ(pool().query_value<int>("SELECT count(*) FROM lumapool_item"), warm_runs + 2);
}

CONFORMANCE(DeadConnections, ACutAmidTheRowsIsNotTheirEnd, Can::sit_behind_proxy) {
  constexpr int count = 300'000;  // More than the sockets' buffers hold.
  test::Proxy& proxy = use_proxy();
  int seen = 0;
  try {
    for (const Row& row : pool().query(series(count, "n, repeat('x', 100)"))) {
      if (++seen == 1) proxy.cut();
      ASSERT_EQ(row.get<int>(0), seen);
    }
    EXPECT_EQ(seen, count) << "only a driver that had buffered them all can finish";
  } catch (const ConnectionError&) {
    EXPECT_GE(seen, 1);
  }
}

CONFORMANCE(DeadConnections, TheServersIdleLimitCostsOnlyAHolderOneError, Speaks::mariadb) {
  config.connection_init_sql = "SET wait_timeout = 1";
  config.maximum_pool_size = 2;
  Lease held = pool().acquire();
  pool().execute("SELECT 1");
  const std::string count = fmt::format(fmt::runtime(dialect.count_session),
                                        held.query_value<std::int64_t>(dialect.session_id));
  ASSERT_TRUE(test::eventually([&] { return outside().query_value<int>(count) == 0; }));
  EXPECT_EQ(pool().query_value<int>("SELECT 42"), 42);
  EXPECT_ERROR(ConnectionError, "", held.execute("SELECT 1"));
}

}  // namespace
}  // namespace lumapool::conformance
