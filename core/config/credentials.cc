#include "core/config/credentials.h"

#include <fmt/format.h>

#include "core/config/small_file.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

std::string read_password_file(const std::string& path) {
  const auto problem = [&](std::string_view what) {
    return ConfigError(fmt::format("password_file {} {}", path, what));
  };
  std::string text = read_small_file(path, "password_file");
  // Blank lines around it go. Spaces on its own line stay: they may be part of it.
  constexpr const char* blank = " \t\r\n";
  if (text.find_first_not_of(blank) == std::string::npos) throw problem("is empty");
  text = text.substr(0, text.find_first_of("\r\n", text.find_last_not_of(blank)));
  text.erase(0, text.find_last_of("\r\n", text.find_first_not_of(blank)) + 1);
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
