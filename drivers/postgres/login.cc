// login.cc: checks a postgresql:// URL and connects to it.
#include "drivers/postgres/login.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <new>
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

// Only libpq's blocking calls heed connect_timeout, and go on to the next host when it has passed.
bool needs_blocking_login(PGconn* handle, std::string_view our_timeout) {
  const Options options(PQconninfo(handle), &PQconninfoFree);
  if (!options) throw std::bad_alloc();
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const std::string_view name = option->keyword;
    const std::string_view value = option->val == nullptr ? "" : option->val;
    if (name.starts_with("host") && value.find(',') != none) return true;
    if (name == "connect_timeout" && value != our_timeout) return true;
  }
  return false;
}

// False if the socket was not ready by the deadline.
bool await(const PGconn* handle, PostgresPollingStatusType need,
           std::chrono::steady_clock::time_point deadline) {
  constexpr int poll_ms = 100;
  pollfd socket{.fd = PQsocket(handle), .events = POLLOUT, .revents = 0};
  if (need == PGRES_POLLING_READING) socket.events = POLLIN;
  while (poll(&socket, 1, poll_ms) <= 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

// As libpq's own loop: each of a host's addresses gets the whole timeout, and at least 2 seconds.
void complete_login(PGconn* handle, std::chrono::seconds timeout) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto fresh_deadline = [&] {
    return timeout == 0s ? Clock::time_point::max() : Clock::now() + std::max(timeout, 2s);
  };
  Clock::time_point deadline = fresh_deadline();
  for (auto need = PGRES_POLLING_WRITING;
       need != PGRES_POLLING_OK && need != PGRES_POLLING_FAILED;) {
    if (await(handle, need, deadline)) {
      need = PQconnectPoll(handle);
      continue;
    }
    const std::string so_far(trimmed(PQerrorMessage(handle)));
    const bool is_dialling = PQstatus(handle) == CONNECTION_STARTED;
    shutdown(PQsocket(handle), SHUT_RDWR);  // libpq then tries the next address, if it is dialling.
    need = is_dialling ? PQconnectPoll(handle) : PGRES_POLLING_FAILED;
    if (need == PGRES_POLLING_FAILED) {
      throw Failure(LUMAPOOL_ERROR_CONNECTION, so_far + ": timeout expired");
    }
    deadline = fresh_deadline();
  }
}

}  // namespace

Handle log_in(const lumapool_connect_request& request) {
  check_url(request.url);
  const std::chrono::seconds timeout(
      (std::clamp<std::int64_t>(request.timeout_ms, 0, std::numeric_limits<int>::max()) + 999) /
      1000);
  const std::string seconds = std::to_string(timeout.count());
  // A later value wins unless it is empty, and "dbname" stands for all that the URL sets.
  const std::array<const char*, 7> names = {"connect_timeout", "fallback_application_name",
                                            "dbname",          "user",
                                            "password",        "client_encoding"};
  const std::array<const char*, 7> values = {seconds.c_str(),  "lumapool",       request.url,
                                             request.username, request.password, "UTF8"};
  // PQconnectdbParams would print the login's notices before there is a handle to silence.
  Handle handle(PQconnectStartParams(names.data(), values.data(), /*expand_dbname=*/1));
  if (PQstatus(handle.get()) != CONNECTION_BAD) {
    drop_notices(handle.get());
    if (needs_blocking_login(handle.get(), seconds)) {
      PQreset(handle.get());  // Starts again, and keeps the hook.
    } else {
      complete_login(handle.get(), timeout);
    }
  }
  if (PQstatus(handle.get()) != CONNECTION_OK) {
    const std::string_view message = trimmed(PQerrorMessage(handle.get()));
    throw Failure(kind_of_failed_login(handle.get(), message), std::string(message));
  }
  return handle;
}

}  // namespace lumapool::drivers::postgres
