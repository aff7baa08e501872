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
  text.erase(text.find_last_not_of("\r\n") + 1);  // Editors end the last line unasked.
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
