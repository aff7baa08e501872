// bench_report.cc: bars, charts and the recommendation.
#include "cli/bench_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

constexpr double good_enough = 0.9;
constexpr std::string_view erase_line = "\r\x1b[K";

// What a terminal's line has left for a bar, beside its labels.
std::size_t bar_width() { return std::clamp<std::size_t>(terminal_width(stderr), 46, 96) - 36; }

std::string bar(double share) {
  constexpr std::array ends{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const long eighths = std::max(1L, std::lround(share * 8 * static_cast<double>(bar_width())));
  return repeated("█", eighths / 8) + ends.at(eighths % 8);
}

std::string show_rate(double per_second) {
  return fmt::format("{:.{}f}/s", per_second, per_second < 100 ? 1 : 0);
}

template <typename Label>
void print_chart(std::string_view title, std::span<const Measurement> measurements,
                 double Measurement::* value, const Label& label) {
  const double largest = std::ranges::max(measurements, {}, value).*value;
  fmt::print("\n{}\n", styled(stdout, Style::strong, title));
  for (const Measurement& row : measurements) {
    const std::string drawn = bar(largest > 0 ? row.*value / largest : 0);
    const Style style = &row == &recommended(measurements) ? Style::good : Style::accent;
    fmt::print("{:>5} {}{} {}\n", row.size, styled(stdout, style, drawn),
               padding(drawn, bar_width()), label(row));
  }
}

double best_rate(std::span<const Measurement> measurements) {
  return std::ranges::max(measurements, {}, &Measurement::per_second).per_second;
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (is_shown_) std::fputs(erase_line.data(), stderr);
}

void ProgressBar::show(double share, std::string_view label) {
  is_shown_ = is_terminal(stderr);
  if (!is_shown_) return;
  const std::string drawn = bar(share);
  fmt::print(stderr, "{}{:>4.0f}% {}{} {}", erase_line, share * 100,
             styled(stderr, Style::accent, drawn),
             styled(stderr, Style::faint, repeated("·", bar_width() - width_of(drawn))), label);
}

const Measurement& recommended(std::span<const Measurement> measurements) {
  const double wanted = good_enough * best_rate(measurements);
  return *std::ranges::find_if(measurements,
                               [&](const Measurement& row) { return row.per_second >= wanted; });
}

void print_report(std::span<const Measurement> measurements, int threads) {
  print_chart("Throughput by pool size", measurements, &Measurement::per_second,
              [](const Measurement& row) {
                return fmt::format(
                    "{:>9}{}", show_rate(row.per_second),
                    row.conflicts > 0 ? ", " + counted(row.conflicts, "conflict") : "");
              });
  print_chart("Latency by pool size (99th percentile, with the wait for a connection)",
              measurements, &Measurement::p99, [](const Measurement& row) {
                return fmt::format("{:>9}  median {}", show_seconds(row.p99),
                                   show_seconds(row.median));
              });

  const Measurement& choice = recommended(measurements);
  if (choice.per_second == 0) throw Error("every run of the statement met a conflict");
  fmt::print("\n{}\n", styled(stdout, Style::good,
                              fmt::format("Recommended: maximum_pool_size = {}", choice.size)));
  fmt::print("It is the smallest size within 10% of the best throughput ({} of {}).\n",
             show_rate(choice.per_second), show_rate(best_rate(measurements)));
  if (&choice != &measurements.back()) return;
  fmt::print("A larger pool may be better still: raise --sizes{}.\n",
             choice.size >= threads ? " and --threads" : "");
}

}  // namespace lumapool::cli
