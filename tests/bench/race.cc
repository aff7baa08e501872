// race.cc: options, rounds and Markdown output for the speed benchmarks.
#include "tests/bench/race.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace lumapool::bench {

void Race::read_options(int argc, char** argv) {
  std::vector<std::string> names;
  names.reserve(entrants.size());
  for (const Entrant& entrant : entrants) names.push_back(entrant.name);
  std::vector<Shape> shapes;

  CLI::App app;
  app.add_option("--only", names, "The contenders to run, as a list with commas")
      ->delimiter(',')
      ->transform(CLI::IsMember(names, CLI::ignore_case));
  app.add_option("--rows", shapes, "THREADS/CONNECTIONS of each row, as in: --rows 1/10 16/4")
      ->delimiter('/')
      ->check(CLI::Range(1, 10'000));
  if (!tables.empty()) {
    app.add_option("--tables", tables, "The tables to make, as a list with commas")
        ->delimiter(',')
        ->check(CLI::IsMember(tables));
  }
  app.add_option("--rounds", rounds, "Rounds in each median")->check(CLI::PositiveNumber);
  app.add_option("--milliseconds", round_milliseconds, "The length of a round")
      ->check(CLI::PositiveNumber);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error));  // NOLINT(concurrency-mt-unsafe): no thread has started.
  }
  if (!shapes.empty()) rows = shapes;
  std::erase_if(entrants, [&](const Entrant& e) { return std::ranges::count(names, e.name) == 0; });
}

std::map<std::string, double> Race::run(const Database& database, Workload workload,
                                        Shape shape) const {
  const auto [threads, size] = shape;
  const Load load{threads, std::chrono::milliseconds(round_milliseconds)};
  std::map<std::string, std::unique_ptr<Contender>> contenders;
  for (const Entrant& entrant : entrants) contenders[entrant.name] = entrant.open(database, size);

  std::map<std::string, std::vector<double>> scores;
  for (int round = 0; round <= rounds; ++round) {
    for (const auto& [name, contender] : contenders) {
      const double score = contender->cycles_per_second(workload, load);
      if (round > 0) scores[name].push_back(score);
    }
  }
  std::map<std::string, double> medians;
  for (const auto& [name, all] : scores) medians[name] = median(all);
  return medians;
}

double median(std::vector<double> scores) {
  std::ranges::sort(scores);
  return (scores[(scores.size() - 1) / 2] + scores[scores.size() / 2]) / 2;
}

int exit_code_of(const std::function<void()>& benchmark) {
  try {
    benchmark();
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

std::string ratio_cell(double score, double peer_score, double goal) {
  if (score == 0 || peer_score == 0) return "";
  const double ratio = score / peer_score;
  if (goal == 0) return fmt::format("{:.2f}x", ratio);
  return fmt::format("{:.2f}x: {}x {}", ratio, goal, ratio >= goal ? "met" : "MISSED");
}

void print_row(const std::vector<std::string>& cells) {
  fmt::print("| {} |\n", fmt::join(cells, " | "));
  std::fflush(stdout);
}

void print_head(const std::string& title, const std::vector<std::string>& columns) {
  fmt::print("\n{}\n\n", title);
  print_row(columns);
  print_row(std::vector<std::string>(columns.size(), "---"));
}

void print_machine() {
  fmt::print("{} cores of {}", std::thread::hardware_concurrency(),
             test::run({.arguments = {"sh", "-c", "lscpu | sed -n 's/^Model name: *//p'"}}));
}

}  // namespace lumapool::bench
