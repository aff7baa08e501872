// overtaking_test.cc: the bag's queue beside a thread that borrows in a tight loop, step by step.
#include <gtest/gtest.h>
#include <sched.h>

#include <deque>
#include <thread>

#include "core/bag/concurrent_bag.h"

namespace lumapool::detail {
namespace {

using namespace std::chrono_literals;

class TightLoop : public testing::Test {
 protected:
  TightLoop() {
    bag.offer(entry, now);
    EXPECT_EQ(bag.borrow_any(), &entry);
  }

  Waiter& queue_up(Duration timeout = 30s, std::function<void()> on_finished = nullptr) {
    Waiter& waiter = waiters.emplace_back();
    waiter.since = now;
    waiter.deadline = now + timeout;
    waiter.on_finished = std::move(on_finished);
    bag.waiters().push(waiter);
    bag.try_or_sleep(waiter, now);
    return waiter;
  }

  void give_back() {
    if (!ConcurrentBag::give_back(entry)) bag.offer(entry, now);
  }

  // Whether the loop kept its connection.
  bool go_round() {
    give_back();
    return bag.borrow_any() == &entry;
  }

  void overtake(Waiter& waiter) {
    ASSERT_TRUE(go_round());
    ASSERT_TRUE(waiter.is(Waiter::roused));
    bag.try_or_sleep(waiter, now);
  }

  // For how long the loop keeps the connection from a queue that fell asleep on this core, or not.
  Duration longest_turn(int length, bool on_this_core) {
    const TimePoint start = now;
    for (int queued = 0; queued < length; ++queued) queue_up();
    for (;; now += Overtaking::nap) {
      for (Waiter& waiter : waiters) waiter.core = on_this_core ? current_core() : -1;
      if (!go_round()) break;
      bag.try_or_sleep(waiters.front(), now);
    }
    EXPECT_EQ(waiters.front().granted, &entry);
    return now - start;
  }

  void end_loop_during_nap(Waiter& waiter) {
    overtake(waiter);
    ASSERT_TRUE(bag.naps(waiter));
    give_back();
    now += Overtaking::nap;
    bag.try_or_sleep(waiter, now);
    ASSERT_EQ(waiter.granted, &entry);
  }

  TimePoint now{1h};
  std::deque<Waiter> waiters;
  ConcurrentBag bag;
  Entry& entry = bag.add();
};

TEST_F(TightLoop, WakesNobodyWhileAnOvertakenWaiterNaps) {
  Waiter& first = queue_up();
  const Waiter& second = queue_up();
  overtake(first);
  ASSERT_TRUE(bag.naps(first));
  for (int round = 0; round < 20; ++round) ASSERT_TRUE(go_round());
  EXPECT_TRUE(first.is(Waiter::asleep));
  EXPECT_TRUE(second.is(Waiter::asleep));
}

TEST_F(TightLoop, ThatEndsDuringTwoNapsRunningStopsNapsForAWhile) {
  end_loop_during_nap(queue_up());
  end_loop_during_nap(queue_up());
  Waiter& third = queue_up();
  overtake(third);
  EXPECT_FALSE(bag.naps(third));
  give_back();
  EXPECT_TRUE(third.is(Waiter::roused));
}

TEST_F(TightLoop, ANapperThatLeavesPassesOnWhatFellIdle) {
  Waiter& first = queue_up();
  const Waiter& second = queue_up();
  overtake(first);
  give_back();
  bag.dismiss(first, nullptr);
  EXPECT_EQ(second.granted, &entry);
}

TEST_F(TightLoop, AWaiterThatGivesUpGetsWhatFellIdleDuringANap) {
  Waiter& first = queue_up();
  Waiter& second = queue_up();
  overtake(first);
  EXPECT_FALSE(bag.serve_at_last_look(second));
  give_back();
  EXPECT_TRUE(bag.serve_at_last_look(second));
  EXPECT_EQ(second.granted, &entry);
}

TEST_F(TightLoop, ANapperThatLeavesHasTheNextReturnHeard) {
  Waiter& first = queue_up();
  const Waiter& second = queue_up();
  overtake(first);
  bag.dismiss(first, nullptr);
  give_back();
  EXPECT_TRUE(second.is(Waiter::roused));
}

// Two returns go unheard just as the last nap ends, and show only once the bag listens again.
TEST_F(TightLoop, ANapperThatIsServedAtItsLastLookPassesOnTheRest) {
  Entry& other = bag.add();
  bag.offer(other, now);
  ASSERT_EQ(bag.borrow_any(), &other);
  for (int round = 0; round < 50; ++round, now += 1s) {
    Waiter& first = queue_up();
    Waiter& second = queue_up();
    overtake(first);
    ASSERT_TRUE(bag.naps(first));
    std::atomic<bool> is_ready{false};
    std::atomic<bool> has_looked{false};
    std::jthread returns([&] {
      is_ready = true;
      while ((entry.attention & attention::waiters) == 0 && !has_looked) {
      }
      for (Entry* each : {&other, &entry}) each->state = retag(each->state, EntryState::idle);
    });
    while (!is_ready) std::this_thread::yield();
    bag.try_or_sleep(first, now + 10ms);
    has_looked = true;
    returns.join();
    ASSERT_TRUE(first.granted != &entry || second.granted == &other);

    for (Waiter* waiter : {&first, &second}) {
      if (waiter->is_queued()) bag.dismiss(*waiter, nullptr);
    }
    while (bag.borrow_any() != nullptr) {
    }
  }
}

TEST_F(TightLoop, PassesOneWaiterForAboutAMillisecond) {
  EXPECT_EQ(longest_turn(1, false), 1ms + Overtaking::nap);
}

TEST_F(TightLoop, PassesALongQueueForAboutSix) {
  std::jthread([&] {
    cpu_set_t one_core{};
    CPU_SET(current_core(), &one_core);
    ASSERT_EQ(sched_setaffinity(0, sizeof one_core, &one_core), 0);
    EXPECT_EQ(longest_turn(32, true), 6ms + Overtaking::nap);
  }).join();
}

TEST_F(TightLoop, PassesALongQueueOnOtherCoresForEight) { EXPECT_EQ(longest_turn(32, false), 8ms); }

TEST_F(TightLoop, PassesACrowdForLongerThoughNobodyHasLostARaceYet) {
  for (int queued = 0; queued < 1000; ++queued) queue_up();
  now += 245ms;
  EXPECT_TRUE(go_round());
  now += 99ms;
  EXPECT_FALSE(go_round());
}

TEST_F(TightLoop, PassesACrowdForOnlyAPartOfTheShortestTimeoutInIt) {
  for (int queued = 0; queued < 1000; ++queued) queue_up();
  queue_up(40ms);
  now += 9ms;
  EXPECT_TRUE(go_round());
  now += 5ms;
  EXPECT_FALSE(go_round());
}

TEST_F(TightLoop, ForgetsAShortTimeoutThatHasLeftTheCrowd) {
  for (int queued = 0; queued < 1000; ++queued) queue_up();
  bag.dismiss(queue_up(40ms), nullptr);
  now += 59ms;
  EXPECT_TRUE(go_round());
}

TEST_F(TightLoop, DoesNotTakeCallbacksForACrowd) {
  queue_up();
  for (int queued = 0; queued < 1000; ++queued) queue_up(30s, [] {});
  now += 1ms;
  EXPECT_FALSE(go_round());
}

}  // namespace
}  // namespace lumapool::detail
