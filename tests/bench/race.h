// race.h: sets contenders against each other in interleaved rounds, as the command line asks.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/bench/contender.h"

namespace lumapool::bench {

struct Entrant {
  std::string name;
  std::function<std::unique_ptr<Contender>(const Database&, int size)> open;
};

/// Threads, and connections in the pool.
using Shape = std::pair<int, int>;

struct Race {
  std::vector<Entrant> entrants{};
  std::vector<Shape> rows{};
  std::vector<std::string> tables{};  ///< The names of a benchmark's tables, if it has several.
  int rounds = 5;
  int round_milliseconds = 400;

  /// Narrows the race to --only, --rows and --tables, and reads --rounds and --milliseconds.
  /// Ends the program after --help or a wrong option.
  void read_options(int argc, char** argv);

  /// Each entrant's median cycles a second, by name. A first, unscored round warms them up.
  [[nodiscard]] std::map<std::string, double> run(const Database& database, Workload workload,
                                                  Shape shape) const;
};

double median(std::vector<double> scores);
/// Prints what the benchmark throws, once that has unwound and so removed the servers' files.
int exit_code_of(const std::function<void()>& benchmark);

/// "2.10x: 2x met". A goal of zero is none, and a score of zero was not measured.
std::string ratio_cell(double score, double peer_score, double goal);
/// Prints a row of a Markdown table.
void print_row(const std::vector<std::string>& cells);
/// Prints a title, and the head of the Markdown table under it.
void print_head(const std::string& title, const std::vector<std::string>& columns);
/// Prints the processor and the number of cores.
void print_machine();

}  // namespace lumapool::bench
