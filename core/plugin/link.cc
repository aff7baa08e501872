#include "core/plugin/link.h"

#include <cstring>
#include <string_view>
#include <utility>

#include "core/config/credentials.h"
#include "core/config/secrets.h"
#include "core/platform/exit.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

// A server counts a connection until it has closed its end, and the next connect waits for that.
constexpr std::chrono::milliseconds longest_goodbye{250};

}  // namespace

Source::Source(std::string url, const lumapool_driver& driver)
    : url_(std::move(url)),
      driver_(driver),
      shared_(driver.create_shared != nullptr ? driver.create_shared() : nullptr) {}

Source::~Source() {
  if (shared_ != nullptr && driver_.destroy_shared != nullptr) driver_.destroy_shared(shared_);
}

void Source::note_connect(bool succeeded) const {
  if (!(succeeded ? has_succeeded_ : has_failed_).exchange(true)) run_before_known_exit_handlers();
}

std::string DriverError::text() const {
  const std::string_view whole(message, strnlen(message, sizeof message));
  return std::string(whole.substr(0, whole.find_last_not_of(" \r\n") + 1));
}

void DriverError::raise(const std::string& what) const {
  const std::string_view state(sqlstate, strnlen(sqlstate, sizeof sqlstate));
  switch (kind) {
    case LUMAPOOL_ERROR_STATEMENT:
      break;
    case LUMAPOOL_ERROR_SYNTAX:
      throw SyntaxError(what, state, vendor_code);
    case LUMAPOOL_ERROR_CONSTRAINT:
      throw ConstraintError(what, state, vendor_code);
    case LUMAPOOL_ERROR_CONFLICT:
    case LUMAPOOL_ERROR_STALE:
      throw RetryableError(what, state, vendor_code);
    case LUMAPOOL_ERROR_CANCELLED:
      throw StatementCancelledError(what, state, vendor_code);
    case LUMAPOOL_ERROR_READ_ONLY:
      throw ReadOnlyError(what, state, vendor_code);
    case LUMAPOOL_ERROR_CONVERSION:
      throw ConversionError(what);
    case LUMAPOOL_ERROR_USAGE:
      throw UsageError(what);
    case LUMAPOOL_ERROR_CONNECTION:
      throw ConnectionError(what, state, vendor_code);
    case LUMAPOOL_ERROR_LOGIN:
      throw LoginError(what, state, vendor_code);
    case LUMAPOOL_ERROR_CONFIG:
      throw ConfigError(what);
  }
  throw SqlError(what, state, vendor_code);
}

Link::Link(std::shared_ptr<const Source> source, const Config& config)
    : source_(std::move(source)) {
  const Credentials credentials = current_credentials(config);
  const lumapool_connect_request request{
      .struct_size = sizeof(lumapool_connect_request),
      .url = source_->url().c_str(),
      .username = credentials.username.c_str(),
      .password = credentials.password.c_str(),
      .timeout_ms = config.connection_timeout.count(),
      .shared = source_->shared(),
      .schema = config.schema.c_str(),
      .isolation = static_cast<lumapool_isolation>(config.transaction_isolation),
      .read_only = config.read_only ? 1 : 0,
  };
  info_.struct_size = sizeof info_;
  info_.socket = -1;

  DriverError error;
  const bool connected = driver().connect(&request, &handle_, &info_, &error) == LUMAPOOL_OK;
  source_->note_connect(connected);
  if (!connected) {
    if (error.kind == LUMAPOOL_ERROR_USAGE) error.kind = LUMAPOOL_ERROR_CONFIG;
    if (error.kind != LUMAPOOL_ERROR_CONFIG && error.kind != LUMAPOOL_ERROR_LOGIN) {
      error.kind = LUMAPOOL_ERROR_CONNECTION;
    }
    const bool is_padded =
        credentials.password.starts_with(' ') || credentials.password.ends_with(' ');
    const char* hint = error.kind == LUMAPOOL_ERROR_LOGIN && is_padded
                           ? " (a space before or after the password counts as part of it)"
                           : "";
    error.raise(hide_passwords(error.text(), source_->url(), credentials.password) + hint);
  }
  try {
    if (info_.socket >= 0) socket_ = std::make_shared<Socket>(info_.socket);
  } catch (...) {
    driver().disconnect(handle_);
    throw;
  }
}

Link::~Link() {
  const ExitDelay delay;
  if (is_exiting() && !has(LUMAPOOL_IN_PROCESS)) {
    leave_to_the_kernel(handle_);
    return;
  }
  driver().disconnect(handle_);
  if (socket_) socket_->await_hang_up(longest_goodbye);
}

lumapool_transaction_state Link::transaction_state() const {
  return driver().transaction_state != nullptr ? driver().transaction_state(handle_)
                                               : LUMAPOOL_TRANSACTION_UNKNOWN;
}

void Link::cut() noexcept {
  lost_.store(true, std::memory_order_relaxed);
  if (socket_) socket_->cut();
}

void Link::cancel() const {
  if (driver().cancel != nullptr) driver().cancel(handle_);
}

}  // namespace lumapool::detail
