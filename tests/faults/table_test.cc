// table_test.cc: the outcome of each scenario, through every plugin. The bounds on time only tell
// an answer from a hang or from waiting out connection_timeout; the bench measures.
#include <gmock/gmock.h>

#include <functional>
#include <thread>

#include "tests/faults/scenarios.h"
#include "tests/support/odbc_files.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Lt;

constexpr Duration generous = 15s;

// Side by side, as the scenarios mostly wait.
void on_every_route(const std::function<void(const Contestant&)>& check) {
  use_private_odbc_files();
  std::vector<std::jthread> threads;
  for (const Target& route : targets(&Target::has_server)) {
    threads.emplace_back([&check, route] {
      SCOPED_TRACE(route.name);
      EXPECT_NO_THROW(check({route}));
    });
  }
}

TEST(Faults, KilledConnectionsFailNoQueryOrOneWithoutASocket) {
  for (const Target& route : targets(&Target::has_server)) {
    EXPECT_LE(failures_after_kill({route}, 250ms), route.has_socket ? 0 : 1) << route;
  }
}

TEST(Faults, QueriesSucceedOnceTheServerIsBack) {
  on_every_route(
      [](const Contestant& pool) { EXPECT_LT(recovery_after_outage(pool, 1s), generous); });
}

TEST(Faults, ABorrowOnAFrozenNetworkTimesOut) {
  on_every_route([](const Contestant& pool) {
    const TimedFailure borrow = borrow_when_frozen(pool);
    EXPECT_THAT(borrow.error, HasSubstr("no connection after"));
    EXPECT_GE(borrow.took, short_timeout);
    EXPECT_LT(borrow.took, generous);
  });
}

TEST(Faults, AQueryOnAFrozenNetworkTimesOut) {
  on_every_route([](const Contestant& pool) {
    const TimedFailure query = query_when_frozen(pool);
    EXPECT_THAT(query.error, HasSubstr("statement_timeout"));
    EXPECT_GE(query.took, short_timeout);
    EXPECT_LT(query.took, generous);
  });
}

TEST(Faults, TheProcessEndsWellOnAFrozenNetwork) {
  on_every_route([](const Contestant& pool) {
    for (const Ending& ending : {close_when_frozen(pool), exit_with_stuck_workers(pool)}) {
      EXPECT_EQ(ending.exit_status, 0);
      EXPECT_LT(ending.took, generous);
    }
  });
}

// OpenSSL frees its state at exit, while workers may be inside it for a login or a handshake.
TEST(Faults, TheProcessEndsWellWhileThePoolFills) {
  const TempDirectory folder;
  const std::string key = folder.file("key");
  const std::string certificate = folder.file("certificate");
  give_to_unprivileged_user(folder.path());
  run({.arguments = {"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                     "/CN=lumapool", "-keyout", key, "-out", certificate},
       .unprivileged = true});
  const PostgresServer with_tls({"ssl=on", "ssl_key_file=" + key, "ssl_cert_file=" + certificate});
  on_every_route([&](const Contestant& pool) {
    const bool on_postgres = pool.route.backend == Backend::postgres;
    for (int round = 0; round < (pool.route.name == "postgres" ? 40 : 4); ++round) {
      Subject subject(pool);
      const bool uses_tls = on_postgres && round % 4 < 2;
      subject.open(uses_tls ? with_tls.port() : pool.route.shared_server().port(),
                   {.minimum_idle = 10});
      subject.require({"run", "SELECT 'alive'"});
      ASSERT_EQ(subject.end_with(round % 2 == 0 ? "exit" : "leak"), 0) << "round " << round;
    }
  });
}

// With the default validation_timeout, as in the bench, this would take a minute.
TEST(Faults, FrozenConnectionsAreReplacedTwentyTimesOver) {
  on_every_route([](const Contestant& pool) {
    EXPECT_THAT(recoveries_after_freezes(pool, {.validation_timeout = 150ms}, 20, 600ms),
                Each(Lt(generous)));
  });
}

// Finding them dead one after another would take 30 s.
TEST(Faults, ManyFrozenConnectionsAreReplacedAtOnce) {
  on_every_route([](const Contestant& pool) {
    EXPECT_THAT(recoveries_after_freezes(pool, {.size = 30}, 1, 1s), Each(Lt(generous)));
  });
}

TEST(Faults, AColdStartConnectsSideBySide) {
  on_every_route([](const Contestant& pool) { EXPECT_LT(cold_start(pool, 1s), 10 * 1s); });
}

TEST(Faults, ABurstNeitherWaitsForConnectsNorStartsMany) {
  on_every_route([](const Contestant& pool) {
    const Burst outcome = burst(pool, 15s);
    EXPECT_LT(outcome.took, 15s);
    EXPECT_LE(outcome.connections, 10 + outcome.took / 1s);  // Each silent second adds a probe.
  });
}

TEST(Faults, AnOpenTransactionIsRolledBackAndTheNextInsertCommitted) {
  on_every_route([](const Contestant& pool) {
    const AbandonedTransaction outcome = leave_transaction_open(pool);
    EXPECT_FALSE(outcome.own_row_kept);
    EXPECT_TRUE(outcome.next_row_kept);
  });
}

TEST(Faults, NoStateReachesTheNextBorrower) {
  on_every_route([](const Contestant& pool) { EXPECT_THAT(leaked_state(pool), IsEmpty()); });
}

}  // namespace
}  // namespace lumapool::test
