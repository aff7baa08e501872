// scan_test.cc: which entries the bag lends, as they join and leave its shared list.
#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <set>

#include "core/bag/concurrent_bag.h"

namespace lumapool::detail {
namespace {

class Scan : public testing::Test {
 protected:
  void fill(int count) {
    while (std::ssize(entries) < count) bag.offer(*entries.emplace_back(&bag.add()), now);
  }
  void give_back(Entry* entry) {
    if (!ConcurrentBag::give_back(*entry)) bag.offer(*entry, now);
  }

  TimePoint now{};
  ConcurrentBag bag;
  std::vector<Entry*> entries;
};

// Or a pool that once grew would never see an idle connection to close.
TEST_F(Scan, AThreadThatHoldsSeveralLeavesTheListsEndUnused) {
  fill(1000);
  for (const std::size_t held_at_once : {5, 10, 100}) {
    for (const std::size_t returned_at_once : {std::size_t{1}, held_at_once}) {
      std::deque<Entry*> held;
      std::set<Entry*> used;
      for (int borrow = 0; borrow < 5000; ++borrow) {
        used.insert(held.emplace_back(bag.borrow_any()));
        if (held.size() < held_at_once) continue;
        for (std::size_t left = returned_at_once; left > 0; --left, held.pop_front()) {
          give_back(held.front());
        }
      }
      EXPECT_LE(used.size(), 3 * held_at_once) << held_at_once << ", " << returned_at_once;
      for (Entry* entry : held) give_back(entry);
    }
  }
}

TEST_F(Scan, FindsEveryIdleEntryAndNoOtherWhateverHasComeAndGone) {
  fill(12);
  std::set<Entry*> idle(entries.begin(), entries.end());
  std::vector<Entry*> lent;
  std::vector<Entry*> aside;
  std::mt19937 random(7);
  const auto pick = [&](std::vector<Entry*>& from) {
    std::swap(from[random() % from.size()], from.back());
    Entry* entry = from.back();
    from.pop_back();
    return entry;
  };
  for (int step = 0; step < 20'000; ++step) {
    const auto action = random() % 7;
    if (action < 3) {
      Entry* entry = bag.borrow_any();
      ASSERT_EQ(entry == nullptr, idle.empty()) << step;
      if (entry == nullptr) continue;
      ASSERT_EQ(idle.erase(lent.emplace_back(entry)), 1) << step;
    } else if (action == 3 && !aside.empty()) {
      bag.offer(**idle.insert(pick(aside)).first, now);
    } else if (action == 4 && !lent.empty()) {
      give_back(*idle.insert(pick(lent)).first);
    } else if (action == 5 && !lent.empty()) {
      Entry& entry = *aside.emplace_back(pick(lent));
      bag.reserve_held(entry);
      bag.set_aside(entry);
    } else if (action == 6 && !aside.empty()) {
      bag.remove(*pick(aside));
      aside.push_back(&bag.add());
    }
  }
}

TEST(SharedList, AWalkGoesOnFromAnEntryThatHasLeft) {
  std::array<Entry, 3> entries;
  SharedList list;
  for (Entry& entry : entries) list.add(entry);
  list.remove(entries[1]);
  EXPECT_EQ(SharedList::after(list.first()), &entries[2]);
  EXPECT_EQ(SharedList::after(&entries[1]), &entries[2]);
}

}  // namespace
}  // namespace lumapool::detail
