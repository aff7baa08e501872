// target.h: turns what the command line names into a pool's settings.
#pragma once

#include <lumapool/config.h>

#include <string>
#include <vector>

namespace lumapool::cli {

struct Target {
  std::string name;  // A URL, unless there is a file.
  std::string file;
  std::vector<std::string> settings;  // KEY=VALUE
};

// The effective settings. Throws ConfigError.
Config settings_of(const Target& target);
// `url`, then the `failover_urls`.
std::vector<std::string> urls_of(const Config& config);
// The same pool, but connected from its start, and kept at exactly this size.
Config with_size(Config config, int connections);

}  // namespace lumapool::cli
