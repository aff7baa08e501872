#include "core/config/small_file.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

constexpr std::size_t largest_file = std::size_t{1024} * 1024;

}  // namespace

std::string read_small_file(const std::string& path, std::string_view what) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; file;) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
    if (text.size() > largest_file)
      throw ConfigError(fmt::format("{} {} is larger than 1 MiB", what, path));
  }
  if (!file.eof()) {
    const std::string cause = std::generic_category().message(errno);
    throw ConfigError(fmt::format("{} {} cannot be read: {}", what, path, cause));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace lumapool::detail
