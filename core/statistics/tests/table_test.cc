// table_test.cc: percentiles, and the bounded table, on made-up durations.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/statistics/statement_table.h"

namespace lumapool::detail {
namespace {

using namespace std::chrono_literals;

TEST(Figures, PercentilesAreWithinTwelvePercent) {
  std::mt19937_64 random(6);
  for (int round = 0; round < 200; ++round) {
    std::uniform_real_distribution<double> magnitude(3, 3.1 + round * 0.045);  // 1 µs to 20 min.
    Figures figures(1, "", 0);
    std::vector<Duration> times(1000);
    for (Duration& time : times) {
      time = Duration(std::llround(std::pow(10, magnitude(random))));
      figures.add_call(time, false);
    }
    std::ranges::sort(times);
    const StatementStatistics read = figures.read();
    EXPECT_EQ(read.max_time, times.back());
    for (const auto& [found, right] :
         {std::pair(read.p50, times[499]), std::pair(read.p95, times[949]),
          std::pair(read.p99, times[989])}) {
      EXPECT_LE(std::chrono::abs(found - right) * 100, right * 12) << "round " << round;
    }
  }
}

TEST(Figures, TakesTheShortestAndLongestDurations) {
  Figures figures(1, "", 0);
  EXPECT_EQ(figures.read().p99, 0ns);
  figures.add_call(0ns, false);
  figures.add_call(24h * 365, true);
  EXPECT_EQ(figures.read().calls, 2);
  EXPECT_EQ(figures.read().p99, 24h * 365);
}

TEST(StatementTable, KeepsHeavyAndRunningStatementsAmongAMillion) {
  constexpr std::uint64_t early = 1;
  constexpr std::uint64_t late = 2;
  constexpr std::uint64_t stuck = 3;
  StatementTable table;
  const auto run = [&](std::uint64_t id, Duration took) {
    std::shared_ptr<Figures> figures = table.find(id);
    if (!figures && table.is_full()) table.make_room({stuck});
    (figures ? figures : table.add(id, ""))->add_call(took, false);
  };
  table.add(stuck, "");
  run(early, 1s);
  for (std::uint64_t count = 0; count < 1'000'000; ++count) {
    run(100 + count, 20us);
    // Each call is lighter than the noise, and it comes when the table has long been full.
    if (count >= 500'000 && count % 50 == 0) run(late, 10us);
  }

  const auto top = table.heaviest(2, {stuck});
  ASSERT_EQ(top.size(), 3);
  EXPECT_EQ(top[0]->id(), early);
  EXPECT_EQ(top[1]->id(), late);
  EXPECT_EQ(top[1]->read().calls, 10'000);
  EXPECT_EQ(top[2]->id(), stuck);
  EXPECT_LE(table.heaviest(1'000'000, {}).size(), StatementTable::capacity);
}

}  // namespace
}  // namespace lumapool::detail
