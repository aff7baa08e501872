// config_file.h: reads a file of named pools.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "lumapool/config.h"

namespace lumapool::detail {

using NamedConfigs = std::map<std::string, Config, std::less<>>;

// Throws a ConfigError that starts with the file and the line.
NamedConfigs read_config_file(const std::filesystem::path& file);

}  // namespace lumapool::detail
