// bench_report.h: what `lumapool bench` draws, and the size that it recommends.
#pragma once

#include <span>
#include <string_view>

#include "cli/load.h"

namespace lumapool::cli {

// One line on standard error, if that is a terminal. It is gone with the object.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double share, std::string_view label);

 private:
  bool is_shown_ = false;
};

// Both take at least one measurement, by rising size.

// The smallest pool that comes within a tenth of the best throughput.
const Measurement& recommended(std::span<const Measurement> measurements);
void print_report(std::span<const Measurement> measurements, int threads);

}  // namespace lumapool::cli
