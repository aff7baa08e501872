// target.cc: reads a target's file or URL, and lays --set over it.
#include "cli/target.h"

#include <fmt/format.h>
#include <lumapool/data_sources.h>
#include <lumapool/inspect.h>

#include <algorithm>

#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

// These messages do not quote the target: where a password stands in it is anyone's guess.
Config base_settings(const Target& target) {
  const bool may_be_name = target.name.find_first_of(":=@/") == std::string::npos;
  if (target.file.empty()) {
    if (!may_be_name) return {.url = target.name, .pool_name = "lumapool"};
    throw ConfigError(
        "the target is no URL, such as sqlite:shop.db or odbc:DSN=shop. If it is a pool's name, "
        "add --config FILE");
  }
  const DataSources sources(target.file);
  const std::vector<std::string> names = sources.names();
  if (may_be_name || std::ranges::count(names, target.name) > 0) return sources.config(target.name);
  throw ConfigError(fmt::format("with --config, the target is the name of a pool in the file: {}",
                                fmt::join(names, ", ")));
}

void log_warning(LogLevel level, std::string_view line) {
  if (level >= LogLevel::warning) fmt::print(stderr, "{}\n", printable(line));
}

}  // namespace

Config settings_of(const Target& target) {
  Config config = base_settings(target);
  for (const std::string_view setting : target.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos || setting.find(':') < equals) {
      throw ConfigError("--set takes KEY=VALUE, as in --set max_lifetime=5min");
    }
    inspect::set(config, setting.substr(0, equals), setting.substr(equals + 1));
  }
  config.on_log = log_warning;
  return inspect::effective(config);
}

std::vector<std::string> urls_of(const Config& config) {
  std::vector<std::string> urls = config.failover_urls;
  urls.insert(urls.begin(), config.url);
  return urls;
}

Config with_size(Config config, int connections) {
  config.maximum_pool_size = config.minimum_idle = connections;
  config.max_waiters = 0;
  config.leak_detection_threshold = {};
  config.lazy = false;
  return config;
}

}  // namespace lumapool::cli
