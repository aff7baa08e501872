// loader.h: finds the plugin for a URL, loads it, and checks its table.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "lumapool/driver.h"

namespace lumapool::detail {

// Each of these throws a ConfigError that says where it looked and what it found.

std::string plugin_name_for(std::string_view url);

// A copy of the plugin's table, zeroed where the plugin is older than this library.
lumapool_driver load_plugin(const std::string& name);
lumapool_driver load_plugin_file(const std::filesystem::path& file);

// Those of $LUMAPOOL_DRIVER_PATH, then lumapool/drivers beside the library.
std::vector<std::filesystem::path> plugin_folders();
std::vector<std::filesystem::path> plugin_files_in(const std::filesystem::path& folder);

}  // namespace lumapool::detail
