// sqlite_path.h: catches mistakes in an SQLite URL that would otherwise make an empty file.
#pragma once

#include <filesystem>
#include <string_view>

namespace lumapool::drivers {

// Throws Failure if the name of a new file looks like options, or like a misspelt ":memory:".
// `scheme` is for the advice.
void check_sqlite_path(const std::filesystem::path& path, std::string_view scheme);

}  // namespace lumapool::drivers
