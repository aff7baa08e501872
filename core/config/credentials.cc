#include "core/config/credentials.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

constexpr std::size_t largest_password_file = std::size_t{64} * 1024;

std::string read_password_file(const std::string& path) {
  const auto problem = [&](std::string_view what) {
    return ConfigError(fmt::format("password_file {} {}", path, what));
  };
  std::ifstream file(path, std::ios::binary);
  std::string text(largest_password_file + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw problem("cannot be read: " + std::generic_category().message(errno));
  }
  text.resize(file.gcount());
  if (text.size() > largest_password_file) throw problem("is larger than 64 KiB");

  // Editors add these unasked.
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  text.erase(text.find_last_not_of("\r\n") + 1);

  if (text.empty()) throw problem("is empty");
  if (text.find_first_of(std::string_view("\0\r\n", 3)) != std::string::npos) {
    throw problem("must hold the password alone, as one line of UTF-8");
  }
  return text;
}

}  // namespace

Credentials current_credentials(const Config& config) {
  Credentials credentials = config.credentials ? config.credentials() : Credentials{};
  if (credentials.username.empty()) credentials.username = config.username;
  if (credentials.password.empty()) {
    credentials.password =
        config.password_file.empty() ? config.password : read_password_file(config.password_file);
  }
  return credentials;
}

}  // namespace lumapool::detail
