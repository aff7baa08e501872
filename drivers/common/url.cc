// url.cc: takes a server's URL apart, with liburiparser.
#include "drivers/common/url.h"

#include <uriparser/Uri.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "drivers/common/failure.h"

namespace lumapool::drivers {
namespace {

// In a malformed URL any part may be a piece of the password, so none is quoted.
[[noreturn]] void refuse(const std::string& fault) {
  throw Failure(LUMAPOOL_ERROR_CONFIG,
                "the URL " + fault +
                    ". Write it as scheme://user:password@host:port/database?name=value, and "
                    "percent-encode other characters within a part (@ is %40, / is %2F, # is %23, "
                    "% is %25), or use the username and password settings.");
}

std::string_view view(const UriTextRangeA& range) { return {range.first, range.afterLast}; }

std::string decoded(std::string_view part) {
  std::string text(part);
  text.resize(uriUnescapeInPlaceExA(text.data(), URI_FALSE, URI_BR_DONT_TOUCH) - text.data());
  return text;
}

std::uint16_t port_from(std::string_view digits) {
  std::uint16_t port = 0;
  if (digits.empty()) return port;
  std::from_chars(digits.data(), digits.data() + digits.size(), port);
  if (port == 0) refuse("has a port outside 1 to 65535");
  return port;
}

std::string database_from(const UriPathSegmentA* path) {
  if (path == nullptr) return {};
  if (path->next != nullptr) refuse("has a / after the database's name");
  return decoded(view(path->text));
}

std::vector<std::pair<std::string, std::string>> options_from(const UriTextRangeA& query) {
  UriQueryListA* first = nullptr;
  if (query.first != nullptr &&
      uriDissectQueryMallocExA(&first, nullptr, query.first, query.afterLast, URI_FALSE,
                               URI_BR_DONT_TOUCH) != URI_SUCCESS) {
    refuse("has options that cannot be read");
  }
  const std::unique_ptr<UriQueryListA, decltype(&uriFreeQueryListA)> owner(first,
                                                                           uriFreeQueryListA);
  std::vector<std::pair<std::string, std::string>> options;
  for (const UriQueryListA* option = first; option != nullptr; option = option->next) {
    if (option->value == nullptr) refuse("has an option with no value");
    options.emplace_back(option->key, option->value);
  }
  return options;
}

}  // namespace

ServerUrl parse_server_url(std::string_view url, std::string_view username,
                           std::string_view password) {
  UriUriA uri;
  if (url.empty() ||
      uriParseSingleUriExA(&uri, url.data(), url.data() + url.size(), nullptr) != URI_SUCCESS) {
    refuse("is malformed");
  }
  const std::unique_ptr<UriUriA, decltype(&uriFreeUriMembersA)> owner(&uri, uriFreeUriMembersA);
  if (uri.hostText.first == nullptr) refuse("has no // after its scheme");
  if (uri.fragment.first != nullptr) refuse("has a #");
  if (url.find("%00") != std::string_view::npos) refuse("has a NUL character");
  // A bare / or ? in a password ends the host early, and leaves the real host after a stray @.
  if (std::ranges::count(url, '@') > (uri.userInfo.first != nullptr ? 1 : 0)) {
    refuse("has an @ after its host");
  }

  const std::string_view login = view(uri.userInfo);
  const std::size_t colon = std::min(login.find(':'), login.size());
  return {
      .host = decoded(view(uri.hostText)),
      .port = port_from(view(uri.portText)),
      .user = username.empty() ? decoded(login.substr(0, colon)) : std::string(username),
      .password = password.empty() ? decoded(login.substr(std::min(colon + 1, login.size())))
                                   : std::string(password),
      .database = database_from(uri.pathHead),
      .options = options_from(uri.query),
  };
}

}  // namespace lumapool::drivers
