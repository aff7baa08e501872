// commands.h: the subcommands. Each prints its result, and throws what stops it.
#pragma once

#include <lumapool/config.h>

#include <string>
#include <vector>

#include "cli/diagnosis.h"

namespace lumapool::cli {

struct BenchOptions {
  std::string sql = "SELECT 1";
  std::vector<int> sizes{1, 2, 4, 8, 16, 32};
  int threads = 0;  // Zero is as many as the largest size.
  double seconds = 1;
};

Exit check(const Config& config);
void list_drivers();
void query(const Config& config, const std::string& sql, bool as_json);
void bench(const Config& config, const BenchOptions& options);

}  // namespace lumapool::cli
