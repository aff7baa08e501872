// login.cc: checks a postgresql:// URL and connects to it.
#include "drivers/postgres/login.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <string_view>

#include "drivers/common/backend.h"
#include "drivers/common/failure.h"

namespace lumapool::drivers::postgres {
namespace {

using Options = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

constexpr std::size_t none = std::string_view::npos;

[[noreturn]] void refuse_url(std::string_view why) {
  throw Failure(LUMAPOOL_ERROR_CONFIG, "bad PostgreSQL URL: " + std::string(why));
}

std::string_view trimmed(std::string_view message) {
  return message.substr(0, message.find_last_not_of(": \n") + 1);
}

// libpq would take a part of such a password for the host, port or database, and quote it.
void check_user_info(std::string_view address) {
  const std::size_t at = address.substr(0, address.find('?')).rfind('@');
  if (at != none && address.find_first_of("@/") != at) {
    refuse_url("write @ as %40 and / as %2F in a user name, password or database name");
  }
}

void check_url(std::string_view url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://")) {
    refuse_url("it must begin with postgresql:// or postgres://");
  }
  check_user_info(url.substr(url.find("//") + 2));

  char* complaint = nullptr;
  const Options options(PQconninfoParse(std::string(url).c_str(), &complaint), &PQconninfoFree);
  if (!options) {
    const std::unique_ptr<char, decltype(&PQfreemem)> owner(complaint, &PQfreemem);
    const std::string_view why = complaint == nullptr ? "out of memory" : complaint;
    const bool quotes_only_a_name = why.starts_with("invalid URI query parameter") &&
                                    url.find("password=") == none &&
                                    url.find('@', url.find('?')) == none;
    refuse_url(trimmed(quotes_only_a_name ? why : why.substr(0, why.find('"'))));
  }
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (std::string_view(option->keyword) == "port" && option->val != nullptr &&
        std::string_view(option->val).find_first_not_of("0123456789,") != none) {
      refuse_url("the port is not a number");
    }
  }
}

lumapool_error_kind kind_of_failed_login(const PGconn* handle, std::string_view message) {
  if (message.starts_with("invalid ")) return LUMAPOOL_ERROR_CONFIG;  // An option's value.
  const bool refused = PQconnectionNeedsPassword(handle) != 0 ||
                       classify(Backend::postgres, {}, 0, message) == LUMAPOOL_ERROR_LOGIN;
  return refused ? LUMAPOOL_ERROR_LOGIN : LUMAPOOL_ERROR_CONNECTION;
}

}  // namespace

Handle log_in(const lumapool_connect_request& request) {
  check_url(request.url);
  const std::string seconds = std::to_string(
      (std::clamp<std::int64_t>(request.timeout_ms, 0, std::numeric_limits<int>::max()) + 999) /
      1000);
  // A later value wins unless it is empty, and "dbname" stands for all that the URL sets.
  const std::array<const char*, 7> names = {"connect_timeout", "fallback_application_name",
                                            "dbname",          "user",
                                            "password",        "client_encoding"};
  const std::array<const char*, 7> values = {seconds.c_str(),  "lumapool",       request.url,
                                             request.username, request.password, "UTF8"};
  // Only libpq's blocking call heeds connect_timeout, and then goes on to the next host.
  Handle handle(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1));
  if (PQstatus(handle.get()) != CONNECTION_OK) {
    const std::string_view message = trimmed(PQerrorMessage(handle.get()));
    throw Failure(kind_of_failed_login(handle.get(), message), std::string(message));
  }
  return handle;
}

}  // namespace lumapool::drivers::postgres
