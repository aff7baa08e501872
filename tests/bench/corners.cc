// corners.cc: `./dev bench corners`: inputs that nothing was tuned to, each at two sizes.
#include "tests/bench/corners.h"

#include <fmt/format.h>

#include <QCoreApplication>
#include <map>
#include <stdexcept>

#include "tests/support/odbc_files.h"
#include "tests/support/socket.h"

namespace lumapool::bench {
namespace {

Timer timer_of(const Work& work) {
  return [&work](std::chrono::milliseconds length) {
    const Clock::time_point start = Clock::now();
    std::int64_t done = 0;
    // Ever longer stretches, so that reading the clock costs quick work nothing.
    do {
      for (const std::int64_t goal = done + (done / 4) + 1; done < goal; ++done) work();
    } while (Clock::now() - start < length);
    return std::chrono::duration<double>(Clock::now() - start).count() / static_cast<double>(done);
  };
}

std::string microseconds(double seconds) {
  return fmt::format("{:.{}f}", seconds * 1e6, seconds < 1e-5 ? 3 : 0);
}

void run(int argc, char** argv) {
  Race race{.round_milliseconds = 25};
  std::map<std::string, std::function<void()>> printers;
  const auto offer = [&](const char* suffix, const auto& print, const test::Target& route) {
    race.tables.push_back(route.name + suffix);
    printers[race.tables.back()] = [&race, &print, route] { print(race, route); };
  };
  for (const test::Target& route : test::targets()) {
    offer("", print_route_table, route);
    offer("_command", print_command_table, route);
    if (route.plugin == "qtsql") offer("_forms", print_qt_forms_table, route);
  }
  for (const test::Target& route : test::qodbc_targets()) {
    offer("_forms", print_qt_forms_table, route);
  }
  // One route for each plugin: these run no statement while they are timed.
  for (const char* name : {"sqlite", "postgres", "mariadb", "odbc_postgres", "qtsql_postgres"}) {
    offer("_scrape", print_scrape_table, test::target(name));
    offer("_pools", print_pool_table, test::target(name));
  }
  race.read_options(argc, argv);

  test::raise_descriptor_limit();
  test::use_private_odbc_files();
  const QCoreApplication application(argc, argv);
  print_machine();
  for (const std::string& table : race.tables) printers.at(table)();
}

}  // namespace

void allow_many_connections(const test::Target& route) {
  if (route.backend == test::Backend::postgres) {
    route.shared_server().admin("ALTER SYSTEM SET max_connections = 1300");
    route.shared_server().restart();
  } else if (route.backend == test::Backend::mariadb) {
    route.shared_server().admin("SET GLOBAL max_connections = 1300");
  }
}

std::size_t count_of(std::string_view word, std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    ++count;
  }
  return count;
}

CornerTable::CornerTable(const Race& race, const std::string& title, const std::string& rival)
    : race_(race) {
  print_head(title + ": microseconds each time",
             {"corner", "size", "lumapool", rival, "speed over " + rival, "cost over row above"});
}

void CornerTable::add(const std::string& corner, int size, const Work& ours, const Work& rivals) {
  ours();  // Some plugins prepare a statement on its second run.
  const std::size_t seen = ours();
  if (const std::size_t expected = rivals(); seen != expected) {
    throw std::runtime_error(
        fmt::format("{}: lumapool saw {}, but its rival saw {}", corner, seen, expected));
  }
  add_timed(corner, size, timer_of(ours), timer_of(rivals));
}

void CornerTable::add_timed(const std::string& corner, int size, const Timer& ours,
                            const Timer& rivals) {
  const std::chrono::milliseconds length(race_.round_milliseconds);
  std::vector<double> our_rounds;
  std::vector<double> rival_rounds;
  for (int round = 0; round < race_.rounds; ++round) {
    our_rounds.push_back(ours(length));
    rival_rounds.push_back(rivals(length));
  }
  const double seconds = median(our_rounds);
  const double rival_seconds = median(rival_rounds);
  print_row({corner, std::to_string(size), microseconds(seconds), microseconds(rival_seconds),
             ratio_cell(rival_seconds, seconds, 0),
             corner == last_corner_ ? ratio_cell(seconds, last_seconds_, 0) : ""});
  last_corner_ = corner;
  last_seconds_ = seconds;
}

}  // namespace lumapool::bench

int main(int argc, char** argv) {
  return lumapool::bench::exit_code_of([&] { lumapool::bench::run(argc, argv); });
}
