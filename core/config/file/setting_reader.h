// setting_reader.h: reads one key and its TOML value into a Config.
#pragma once

#include <toml++/toml.h>

#include <string_view>

#include "core/config/settings.h"

namespace lumapool::detail {

// Both throw a ConfigError that lacks only its place in the file.

// In any of its spellings.
const Setting& setting_named(std::string_view key);
void read_setting(const Setting& setting, const toml::node& value, Config& config);

}  // namespace lumapool::detail
