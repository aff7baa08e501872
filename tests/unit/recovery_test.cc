// recovery_test.cc: growth, outages, freezes and failover, on a fake clock.
#include "tests/unit/clocked_pool.h"

namespace lumapool::test {
namespace {

using Recovery = OnFakeClock;

TEST_F(Recovery, SlowConnectsFillThePoolSideBySide) {
  config.minimum_idle = 10;
  runtime.connect_takes = 150ms;
  start();  // Two connects' time.
  EXPECT_EQ(open(), 10);
}

TEST_F(Recovery, ShortBurstOpensFewConnections) {
  config.minimum_idle = 5;
  config.maximum_pool_size = 50;
  runtime.connect_takes = 150ms;
  start();
  const int before = open();
  std::deque<Borrow*> requests;
  for (int i = 0; i < 50; ++i) requests.push_back(&ask());
  for (Borrow* request : requests) {
    ASSERT_TRUE(request->lease);
    request->lease.release();
    advance(1ms);
  }
  advance(10s);
  EXPECT_LE(open(), before + 4);
}

TEST_F(Recovery, LastingDemandGrowsThePoolEverFaster) {
  config.maximum_pool_size = 100;
  runtime.connect_takes = 150ms;
  start();
  for (int i = 0; i < 120; ++i) ask();
  advance(1200ms);
  EXPECT_EQ(engine->stats().active, 100);
  EXPECT_EQ(server.state().peak, 100);
}

TEST_F(Recovery, OneLostConnectionHasAllTheOthersValidatedAtOnce) {
  config.minimum_idle = 10;
  start();
  server.kill_all();
  EXPECT_THROW(take().execute("SELECT 2"), ConnectionError);
  advance(0s);
  EXPECT_EQ(closes(CloseReason::lost), 10);
  EXPECT_GT(next_session(), 10);
}

TEST_F(Recovery, FailedStatementKeepsItsConnection) {
  start();
  EXPECT_THROW(take().execute("FAIL"), ConstraintError);
  advance(0s);
  EXPECT_EQ(engine->stats().closed, 0);
}

TEST_F(Recovery, OutageIsProbedByOneConnectAtATimeAndEndsPromptly) {
  server.set(&State::down, true);
  runtime.connect_takes = 1ms;
  start_lazily();
  const Borrow& first = ask();
  for (int i = 0; i < 9; ++i) ask();
  advance(12s);
  EXPECT_THAT(server.state().attempts, AllOf(testing::Gt(60), testing::Lt(170)));
  server.set(&State::down, false);
  advance(155ms);
  EXPECT_TRUE(first.lease);
  EXPECT_THAT(log(), AllOf(HasSubstr("connection refused"), HasSubstr("connected again")));
}

TEST_F(Recovery, TimeoutInAnOutageNamesItsCauseAndNobodyWaitingSlowsTheProbes) {
  server.set(&State::down, true);
  start_lazily();
  const Borrow& borrow = ask();
  advance(config.connection_timeout - 1ms);
  EXPECT_EQ(borrow.error, "");
  advance(1ms);
  EXPECT_THAT(borrow.error, HasSubstr("connection refused"));
  server.set(&State::attempts, 0);
  advance(1min);
  EXPECT_LT(server.state().attempts, 26);
}

TEST_F(Recovery, WrongPasswordIsNeitherHammeredOnNorShownAndANewOneIsPickedUp) {
  std::string password = "old-secret";
  config.credentials = [&] { return Credentials{.password = password}; };
  server.set(&State::password, "new-secret");
  start_lazily();
  const Borrow& borrow = ask();
  advance(config.connection_timeout);
  EXPECT_LT(server.state().attempts, 16);
  EXPECT_THAT(borrow.error + log(), AllOf(HasSubstr("*** is wrong"), Not(HasSubstr("secret"))));
  password = "new-secret";
  advance(30s);
  EXPECT_EQ(open(), 1);
}

TEST_F(Recovery, CallbackThatThrowsTheUnexpectedGivesATimeout) {
  config.credentials = []() -> Credentials { throw 42; };
  start_lazily();
  const Borrow& borrow = ask();
  advance(config.connection_timeout);
  EXPECT_THAT(borrow.error, HasSubstr("unknown type"));
}

TEST_F(Recovery, FailFastGivesEachBorrowAConnectOfItsOwn) {
  config.fail_fast = true;
  config.minimum_idle = 0;
  server.set(&State::password, "right");
  start_lazily();
  EXPECT_THAT(ask().error, HasSubstr("is wrong"));
  advance(1ms);
  server.set(&State::password, std::nullopt);
  EXPECT_TRUE(take());
  EXPECT_EQ(server.state().attempts, 2);
}

TEST_F(Recovery, FrozenIdleConnectionsCostOneValidationTimeoutAndOneThread) {
  config.minimum_idle = config.maximum_pool_size = 50;
  start();
  for (int freeze = 0; freeze < 20; ++freeze) {
    advance(1s);
    const std::uint64_t validations = engine->snapshot()->counters.validations;
    runtime.chore_takes = FakeRuntime::stuck;
    Borrow& borrow = ask();
    runtime.chore_takes = 0s;
    advance(config.validation_timeout);
    ASSERT_TRUE(borrow.lease);
    borrow.lease.release();
    EXPECT_EQ(engine->snapshot()->counters.validations, validations + 1);
  }
}

TEST_F(Recovery, SlowValidationIsOvertakenByANewConnectionWhereThereIsRoom) {
  start();
  advance(1s);
  runtime.chore_takes = FakeRuntime::stuck;
  const Borrow& borrow = ask();
  advance(detail::prompt_chore);
  EXPECT_TRUE(borrow.lease);
}

TEST_F(Recovery, SlowCleaningKeepsNoRestingConnectionFromAWaiter) {
  config.maximum_pool_size = 5;
  start();
  burst(5);
  advance(2s);
  Lease dirty = take();
  dirty.execute("BEGIN");
  runtime.chore_takes = 900ms;
  dirty.release();
  runtime.chore_takes = 0s;
  advance(detail::prompt_chore);
  EXPECT_TRUE(take());
}

TEST_F(Recovery, SilenceAndManyWaitersStillRiskOnlyOneThreadWithoutASocket) {
  config.minimum_idle = config.maximum_pool_size = 50;
  start();
  runtime.chore_takes = FakeRuntime::stuck;
  engine->on_connection_lost(detail::Evidence::silence);
  for (int i = 0; i < 20; ++i) ask();
  runtime.chore_takes = 0s;
  advance(config.validation_timeout);
  EXPECT_EQ(engine->stats().active, 20);
  EXPECT_EQ(engine->snapshot()->counters.validations, 1);
}

TEST_F(Recovery, ThousandTimeoutsTogetherAreAllExplained) {
  config.maximum_pool_size = 1;
  start();
  const Lease held = take();
  for (int i = 0; i < 999; ++i) ask();
  const Borrow& last = ask();
  advance(config.connection_timeout);
  EXPECT_THAT(last.error,
              AllOf(HasSubstr("after 30.0 s"), HasSubstr("1000 waiting"), HasSubstr("Held by")));
}

TEST_F(Recovery, SlowCloseDelaysNoBorrowBeyondTheValidationTimeout) {
  config.maximum_pool_size = 1;
  start();
  runtime.chore_takes = FakeRuntime::stuck;
  take().discard();
  const Borrow& borrow = ask();
  EXPECT_FALSE(borrow.lease);  // The server still counts the old one.
  advance(config.validation_timeout);
  EXPECT_TRUE(borrow.lease);
}

TEST_F(Recovery, ConnectThatHangsIsWrittenOffEvenInAPoolOfOne) {
  config.maximum_pool_size = 1;
  start();
  runtime.connect_takes = FakeRuntime::stuck;
  take().discard();
  const Borrow& borrow = ask();
  runtime.connect_takes = 0s;
  advance(1s);
  EXPECT_TRUE(borrow.lease);
}

TEST_F(Recovery, FrozenFirstServerDoesNotHoldUpTheSecond) {
  config.failover_urls = {standby.url()};
  runtime.connect_takes = FakeRuntime::stuck;
  start_lazily();
  const Borrow& borrow = ask();
  runtime.connect_takes = 0s;
  advance(400ms);
  EXPECT_TRUE(borrow.lease);
  EXPECT_EQ(open(), 0);
}

TEST_F(Recovery, DemotedPrimaryIsLeftForThePromotedOneAndNothingIsReplayed) {
  config.minimum_idle = 5;
  config.failover_urls = {standby.url()};
  standby.set(&State::replica, true);
  start();
  EXPECT_EQ(standby.state().attempts, 0);
  server.set(&State::replica, true);
  EXPECT_THROW(take().execute("INSERT 1"), ReadOnlyError);
  Borrow& borrow = ask();
  advance(10s);
  EXPECT_FALSE(borrow.lease);
  standby.set(&State::replica, false);
  advance(150ms);
  borrow.lease.execute("INSERT 2");
  EXPECT_EQ(open(), 0);
  EXPECT_EQ(standby.count("INSERT 1"), 0);
  EXPECT_EQ(standby.count("INSERT 2"), 1);
}

TEST_F(Recovery, NewUrlReplacesTheConnectionsAndNoBorrowerFails) {
  start();
  Lease lease = take();
  config.url = standby.url();
  engine->reconfigure(config);
  take().execute("SELECT 'new'");
  lease.execute("SELECT 'old'");
  lease.release();
  advance(0s);
  EXPECT_EQ(open(), 0);
  EXPECT_EQ(server.count("SELECT 'old'"), 1);
  EXPECT_EQ(standby.count("SELECT 'new'"), 1);
}

}  // namespace
}  // namespace lumapool::test
