#include "core/config/secrets.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace lumapool::detail {
namespace {

constexpr std::string_view mask = "***";
constexpr std::size_t none = std::string_view::npos;

// It runs to the last @, since people leave / and @ in a password unescaped.
std::string_view password_before_host(std::string_view url) {
  const std::size_t slashes = url.find("://");
  const std::size_t at = url.rfind('@');
  // With the slashes forgotten it is a password still, unless this is an ODBC string or a path.
  if (at == none || (slashes == none && (url.find('=') < at || url.find("sqlite:") < at)))
    return {};
  const std::size_t colon = url.find(':', (slashes == none ? url.find(':') : slashes) + 1);
  return colon < at ? url.substr(colon + 1, at - colon - 1) : std::string_view();
}

// `rest` starts at a value. ODBC puts one in braces, doubling any }.
std::string_view leading_value(std::string_view rest, char separator) {
  std::size_t end = 0;
  if (rest.starts_with('{')) {
    while ((end = rest.find('}', end)) != none && rest.substr(end).starts_with("}}")) end += 2;
  }
  return rest.substr(0, rest.find(separator, end));
}

// Views into `url`. They err on the long side: this text may be malformed.
std::vector<std::string_view> passwords_in(std::string_view url) {
  std::string lower(url);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });

  std::vector<std::string_view> found{password_before_host(url)};
  for (const std::string_view key : {"password", "passwd", "pwd"}) {
    for (std::size_t at = lower.find(key); at != none; at = lower.find(key, at + 1)) {
      const std::size_t equals = lower.find_first_not_of(' ', at + key.size());
      if (equals == none || lower[equals] != '=') continue;
      const bool in_query = url.find("://") < at && url.find('?') < at;
      const std::size_t value = std::min(lower.find_first_not_of(' ', equals + 1), url.size());
      found.push_back(leading_value(url.substr(value), in_query ? '&' : ';'));
    }
  }
  std::erase(found, "");
  return found;
}

}  // namespace

std::string hide_passwords(std::string_view url) {
  std::vector<bool> hidden(url.size());
  for (const std::string_view password : passwords_in(url)) {
    std::fill_n(hidden.begin() + (password.data() - url.data()), password.size(), true);
  }
  std::string shown;
  for (std::size_t i = 0; i < url.size(); ++i) {
    if (!hidden[i]) {
      shown += url[i];
    } else if (i == 0 || !hidden[i - 1]) {
      shown += mask;
    }
  }
  return shown;
}

std::string hide_passwords(std::string message, std::string_view url, std::string_view password) {
  std::vector<std::string_view> passwords = passwords_in(url);
  if (!password.empty()) passwords.push_back(password);
  std::ranges::sort(passwords, std::greater(), &std::string_view::size);
  for (const std::string_view secret : passwords) {
    for (std::size_t at = 0; (at = message.find(secret, at)) != none; at += mask.size()) {
      message.replace(at, secret.size(), mask);
    }
  }
  return message;
}

}  // namespace lumapool::detail
