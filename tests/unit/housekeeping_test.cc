// housekeeping_test.cc: sizing, retirement, validation and cleaning, on a fake clock.
#include "tests/unit/clocked_pool.h"

namespace lumapool::test {
namespace {

using Housekeeping = OnFakeClock;

TEST_F(Housekeeping, LazyPoolOpensNothingUntilItsFirstBorrow) {
  config.minimum_idle = 3;
  start_lazily();
  advance(1h);
  EXPECT_EQ(server.state().attempts, 0);
  EXPECT_TRUE(take());
  advance(1s);
  EXPECT_GE(engine->stats().idle, 3);
}

TEST_F(Housekeeping, KeepsMinimumIdleBesideThoseLent) {
  config.minimum_idle = 2;
  config.maximum_pool_size = 3;
  start();
  const Lease first = take();
  advance(1s);
  EXPECT_EQ(engine->stats().idle, 2);
  const Lease second = take();
  advance(1s);
  EXPECT_EQ(engine->stats().idle, 1);
  EXPECT_EQ(server.state().peak, 3);
}

TEST_F(Housekeeping, OpensNoSpareInThePoolsFirstMoments) {
  start_lazily();
  const Borrow& first = ask();
  advance(runtime.connect_takes + detail::tick_length - 1ms);
  EXPECT_TRUE(first.lease);
  EXPECT_EQ(engine->stats().total, 1);
  advance(runtime.connect_takes + 1ms);
  EXPECT_EQ(engine->stats().idle, 1);
}

TEST_F(Housekeeping, ShrinksToMinimumIdleAfterTheIdleTimeout) {
  config.minimum_idle = 2;
  start();
  burst(10);
  advance(config.idle_timeout - 1s);
  EXPECT_EQ(open(), 10);  // Keepalives have not reset the idle time.
  advance(2s);
  EXPECT_EQ(open(), 2);
  EXPECT_EQ(closes(CloseReason::idle), 8);
}

TEST_F(Housekeeping, LightUseLetsTheRestOfABurstGo) {
  start();
  burst(10);
  for (int second = 0; second < 11 * 60; ++second) {
    EXPECT_TRUE(take());
    advance(1s);
  }
  EXPECT_EQ(open(), 2);  // The one in use, and minimum_idle beside it.
}

TEST_F(Housekeeping, ZeroTurnsTheTimersOff) {
  config.idle_timeout = config.max_lifetime = config.keepalive_time = 0s;
  start();
  burst(3);
  advance(3h);
  EXPECT_EQ(engine->stats().closed, 0);
  EXPECT_EQ(server.count("SELECT 1"), 0);
}

TEST_F(Housekeeping, LifetimesAreSpreadOverTheirLastQuarter) {
  config.minimum_idle = config.maximum_pool_size = 64;
  start();
  advance(22min + 29s);
  EXPECT_EQ(closes(CloseReason::lifetime), 0);
  advance(3min + 45s);
  EXPECT_THAT(closes(CloseReason::lifetime), AllOf(testing::Gt(0), testing::Lt(64)));
  advance(3min + 47s);
  EXPECT_EQ(closes(CloseReason::lifetime), 64);
  EXPECT_EQ(open(), 64);
  EXPECT_EQ(server.state().peak, 64);
}

TEST_F(Housekeeping, ExpiredConnectionStaysOpenUntilItsLeaseEnds) {
  config.maximum_pool_size = 1;
  start();
  Lease lease = take();
  advance(config.max_lifetime + 1s);
  EXPECT_EQ(lease.query_value<int>("SELECT session"), 1);
  lease.release();
  EXPECT_EQ(next_session(), 2);
}

TEST_F(Housekeeping, KeepaliveKeepsTheHealthyAndReplacesTheDead) {
  config.maximum_pool_size = 1;
  start();
  advance(config.keepalive_time);
  EXPECT_EQ(server.count("SELECT 1"), 1);
  EXPECT_EQ(server.state().opened, 1);
  server.kill_all();
  advance(config.keepalive_time);
  EXPECT_EQ(server.state().opened, 2);
  EXPECT_EQ(open(), 1);
}

TEST_F(Housekeeping, ValidatesOnlyWhatHasBeenQuietForHalfASecond) {
  config.maximum_pool_size = 1;
  config.connection_test_query = "PING";
  start();
  EXPECT_EQ(server.count("PING"), 1);  // As part of the connect.
  for (int round = 0; round < 10; ++round) {
    advance(400ms);
    EXPECT_TRUE(take());
  }
  EXPECT_EQ(server.count("PING"), 1);
  advance(501ms);
  EXPECT_TRUE(take());
  EXPECT_EQ(server.count("PING"), 2);
}

TEST_F(Housekeeping, ConnectionThatDiedDuringALongBorrowIsNotLentAgain) {
  config.maximum_pool_size = 1;
  start();
  Lease lease = take();
  advance(1min);
  server.kill_all();
  lease.release();
  EXPECT_EQ(next_session(), 2);
}

TEST_F(Housekeeping, IdlePoolWakesLessThanOnceASecond) {
  config.minimum_idle = 9;
  start();
  const Lease held = take();
  advance(1s);
  const int before = runtime.housekeeper_runs;
  advance(1h);
  EXPECT_LT(runtime.housekeeper_runs - before, 3600);
}

TEST_F(Housekeeping, ClockJumpInEitherDirectionValidatesEveryConnection) {
  config.minimum_idle = config.maximum_pool_size = 4;
  start();
  int validations = 0;
  for (const auto& jump : {detail::ClockOffsets{0h, 1h}, {0h, -1h}, {8h, -1h}}) {
    runtime.clock_offsets = jump;
    advance(2s);
    EXPECT_EQ(server.count("SELECT 1"), validations += 4);
  }
  EXPECT_EQ(server.state().opened, 4);
}

TEST_F(Housekeeping, SoftEvictionClosesIdleNowAndLentOnReturn) {
  config.minimum_idle = config.maximum_pool_size = 3;
  start();
  Lease lease = take();
  engine->soft_evict();
  advance(0s);
  EXPECT_EQ(closes(CloseReason::evicted), 2);
  EXPECT_NO_THROW(lease.execute("SELECT 2"));
  lease.release();
  advance(0s);
  EXPECT_EQ(closes(CloseReason::evicted), 3);
  EXPECT_EQ(open(), 3);
}

TEST_F(Housekeeping, LeakIsReportedOnceWithItsPlaceAndAgainWhenItComesBack) {
  config.leak_detection_threshold = 5s;
  start();
  const std::string place = "housekeeping_test.cc:" + std::to_string(__LINE__ + 1);
  Lease lease = take();
  advance(4900ms);
  EXPECT_THAT(log(), Not(HasSubstr("leak")));
  advance(1min);
  EXPECT_THAT(log(), AllOf(HasSubstr("possible leak"), HasSubstr(place + " has been held for 5.")));
  EXPECT_EQ(engine->snapshot()->counters.leaks, 1);
  lease.release();
  advance(0s);
  EXPECT_THAT(log(), HasSubstr(place + " has come back"));
}

TEST_F(Housekeeping, ShrinkingClosesIdleConnectionsFirstAndGrowingServesWaiters) {
  config.minimum_idle = 0;
  config.maximum_pool_size = 4;
  start();
  burst(4);
  Lease lease = take();
  config.maximum_pool_size = 1;
  engine->reconfigure(config);
  const Borrow& waiting = ask();
  EXPECT_EQ(open(), 1);
  EXPECT_FALSE(waiting.lease);
  config.maximum_pool_size = 2;
  engine->reconfigure(config);
  advance(0s);
  EXPECT_TRUE(waiting.lease);
  lease.release();
  EXPECT_EQ(engine->stats().closed, 3);
}

TEST_F(Housekeeping, NewTimeoutAppliesAndABadOneChangesNothing) {
  config.maximum_pool_size = 1;
  start();
  const Lease held = take();
  config.connection_timeout = 2s;
  engine->reconfigure(config);
  config.connection_timeout = -1s;
  EXPECT_THROW(engine->reconfigure(config), ConfigError);
  const Borrow& borrow = ask();
  advance(1999ms);
  EXPECT_EQ(borrow.error, "");
  advance(1ms);
  EXPECT_THAT(borrow.error, AllOf(HasSubstr("after 2.0 s; 1 active, 0 idle, 0 opening"),
                                  HasSubstr("Held by"), HasSubstr("housekeeping_test.cc")));
}

TEST_F(Housekeeping, SuspendedPoolLendsAndOpensNothingUntilResumed) {
  start();
  engine->set_suspended(true);
  const Borrow& gives_up = ask();
  advance(config.connection_timeout);
  EXPECT_THAT(gives_up.error, HasSubstr("suspended"));
  const Borrow& waits = ask();
  EXPECT_FALSE(waits.lease);
  engine->set_suspended(false);
  advance(0s);
  EXPECT_TRUE(waits.lease);
}

class Returning : public OnFakeClock {
 protected:
  void SetUp() override {
    config.maximum_pool_size = 1;
    config.connection_init_sql = "SET a = 1";
  }
  // What the server hears when a borrower has run `sql` and gone.
  std::vector<std::string> after(const std::string& sql) {
    Lease lease = take();
    lease.execute(sql);
    server.set(&State::statements, std::vector<std::string>());
    lease.release();
    EXPECT_THAT(server.state().statements, testing::IsEmpty()) << "the borrower's thread did it";
    advance(0s);
    return server.state().statements;
  }
  const std::vector<std::string> whole_reset{"ROLLBACK", "RESET", "SET a = 1"};
};

TEST_F(Returning, CostsOnlyWhatTheBorrowerMadeNecessary) {
  config.stateless_routines = {"harmless"};
  start();
  EXPECT_THAT(after("INSERT INTO t VALUES (1)"), testing::IsEmpty());
  EXPECT_THAT(after("BEGIN; SET LOCAL a = 2; COMMIT"), testing::IsEmpty());
  EXPECT_THAT(after("SELECT harmless()"), testing::IsEmpty());
  EXPECT_THAT(after("BEGIN"), testing::ElementsAre("ROLLBACK"));
  EXPECT_THAT(after("BEGIN; SAVEPOINT s; ROLLBACK TO s"), testing::ElementsAre("ROLLBACK"));
  EXPECT_EQ(after("SET a = 2"), whole_reset);
  EXPECT_EQ(after("SELECT mystery()"), whole_reset);
  EXPECT_EQ(server.state().opened, 1);
}

TEST_F(Returning, AlwaysResetsIfAskedTo) {
  config.reset = Reset::always;
  start();
  EXPECT_EQ(after("INSERT INTO t VALUES (1)"), whole_reset);
}

TEST_F(Returning, RawHandleMeansAResetUnlessItsUserPromises) {
  start();
  take().native_handle("fake", leaves_state_unchanged);
  take().native_handle("fake");
  advance(0s);
  EXPECT_EQ(server.count("RESET"), 1);
  EXPECT_THAT([&] { take().native_handle("odbc"); }, ThrowsMessage<UsageError>(HasSubstr("fake")));
}

TEST_F(Returning, ConnectionThatCannotBeCleanedIsReplacedAndNoValueIsLogged) {
  start();
  server.set(&State::can_reset, false);
  after("SET a = 2");
  EXPECT_EQ(next_session(), 2);
  server.set(&State::fails_rollback, true);
  after("BEGIN");
  EXPECT_EQ(next_session(), 3);
  EXPECT_THAT(log(), AllOf(HasSubstr("23505"), Not(HasSubstr("4111"))));
}

TEST_F(Returning, OpenResultGoesToAWorkerAndItsRowsTurnStale) {
  start();
  Lease lease = take();
  Rows rows = lease.query("SELECT session");
  lease.release();
  lease.release();
  EXPECT_EQ(server.count("DISCARD ROWS"), 0);
  advance(0s);
  EXPECT_EQ(server.count("DISCARD ROWS"), 1);
  EXPECT_THROW(rows.begin(), UsageError);
  EXPECT_THROW(lease.execute("SELECT 1"), UsageError);
}

TEST_F(Returning, CallbacksBracketAConnectionsLifeAndNeverSeeALeftoverTransaction) {
  config.after_connect = [](Lease& lease) { lease.execute("SELECT 'hello'"); };
  config.before_close = [](Lease& lease) { lease.execute("SELECT 'goodbye'"); };
  config.minimum_idle = 0;
  start();
  Lease lease = take();
  lease.execute("BEGIN");
  lease.discard();
  advance(0s);
  EXPECT_THAT(
      server.state().statements,
      testing::ElementsAre("SET a = 1", "SELECT 'hello'", "BEGIN", "ROLLBACK", "SELECT 'goodbye'"));
  EXPECT_EQ(closes(CloseReason::discarded), 1);
}

}  // namespace
}  // namespace lumapool::test
