// small_file.h: reads a file that people write by hand.
#pragma once

#include <string>
#include <string_view>

namespace lumapool::detail {

// Without the byte order mark that some editors add. Throws a ConfigError, which calls the file
// `what`, if it cannot be read or is larger than 1 MiB.
std::string read_small_file(const std::string& path, std::string_view what);

}  // namespace lumapool::detail
