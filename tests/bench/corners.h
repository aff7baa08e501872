// corners.h: the tables of `./dev bench corners`, and how each of their rows is timed.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "tests/bench/race.h"
#include "tests/support/target.h"

namespace lumapool::bench {

/// Does the work once, and says how much it saw. Both sides of a row must say the same.
using Work = std::function<std::size_t()>;

/// Does the work for about so long, and returns the seconds that it took each time.
using Timer = std::function<double(std::chrono::milliseconds)>;

/// Prints a table whose rows each set lumapool beside a rival.
class CornerTable {
 public:
  CornerTable(const Race& race, const std::string& title, const std::string& rival);

  void add(const std::string& corner, int size, const Work& ours, const Work& rivals);
  void add_timed(const std::string& corner, int size, const Timer& ours, const Timer& rivals);

 private:
  const Race& race_;
  std::string last_corner_;
  double last_seconds_ = 0;
};

void print_route_table(const Race& race, const test::Target& route);
void print_qt_forms_table(const Race& race, const test::Target& route);
void print_pool_table(const Race& race, const test::Target& route);
void print_command_table(const Race& race, const test::Target& route);
void print_scrape_table(const Race& race, const test::Target& route);

/// Over a thousand. It may restart the route's server.
void allow_many_connections(const test::Target& route);
std::size_t count_of(std::string_view word, std::string_view text);

/// The seconds that each call takes, while so many threads make calls.
Timer on_threads(int threads, const auto& call, const std::function<void()>& get_ready = {}) {
  return [=](std::chrono::milliseconds length) {
    return 1 / repeat({threads, 4 * length}, [&](int, std::int64_t) { call(); }, get_ready);
  };
}

}  // namespace lumapool::bench
