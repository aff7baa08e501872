// connection.cc: opens, resets and cancels on a connection to MariaDB or MySQL.
#include "drivers/mariadb/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace lumapool::drivers::mariadb {
namespace {

template <typename Value>
Value info_of(MYSQL* handle, mariadb_value what) {
  Value value{};
  mariadb_get_infov(handle, what, &value);
  return value;
}

// Whether the SQL succeeded. Connector/C's own read timeout could never be lifted again.
bool query(MYSQL* handle, const std::string& sql, std::optional<int> timeout_ms) {
  if (mysql_send_query(handle, sql.data(), sql.size()) != 0) return false;
  if (timeout_ms) {
    pollfd socket{.fd = mysql_get_socket(handle), .events = POLLIN, .revents = 0};
    while (poll(&socket, 1, *timeout_ms) < 0 && errno == EINTR) {
    }
    if (socket.revents == 0) {
      throw Failure(LUMAPOOL_ERROR_CONNECTION, "the server did not answer in time after the login");
    }
  }
  return mysql_read_query_result(handle) == 0;
}

}  // namespace

Connection::Connection(const lumapool_connect_request& request, lumapool_connection_info& info)
    : login_(request),
      handle_(login_.open()),
      set_up_timeout_ms_(login_.timeout_ms()),
      thread_id_(mysql_thread_id(handle_.get())),
      user_(info_of<const char*>(handle_.get(), MARIADB_CONNECTION_USER)),
      session_(
          Backend::mysql, [this](const std::string& sql) { return run(sql); }, request, info),
      restore_role_(sql_for_first_role()),
      has_database_(!run("SELECT DATABASE()").at(0).empty()) {
  const auto capabilities =
      info_of<unsigned long>(handle_.get(), MARIADB_CONNECTION_EXTENDED_SERVER_CAPABILITIES);
  has_bulk_ = (capabilities & (MARIADB_CLIENT_STMT_BULK_OPERATIONS >> 32)) != 0;
  info.traits |= LUMAPOOL_RESET_DROPS_STATEMENTS;
  set_up_timeout_ms_.reset();
  info.socket = mysql_get_socket(handle_.get());
}

std::string Connection::sql_for_first_role() {
  if (mariadb_connection(handle_.get()) == 0) {
    return mysql_get_server_version(handle_.get()) >= 80000 ? "SET ROLE DEFAULT" : "DO 0";
  }
  return run("SELECT CONCAT('SET ROLE ',"
             " IFNULL(CONCAT('`', REPLACE(CURRENT_ROLE(), '`', '``'), '`'), 'NONE'))")
      .at(0);
}

std::vector<std::string> Connection::run(const std::string& sql) {
  MYSQL* handle = handle_.get();
  if (!query(handle, sql, set_up_timeout_ms_)) fail(last_failure(handle));
  std::vector<std::string> first;
  if (mysql_field_count(handle) == 0) return first;
  const Owned<MYSQL_RES> result(mysql_store_result(handle));
  if (!result) fail(last_failure(handle));
  if (MYSQL_ROW row = mysql_fetch_row(result.get())) {
    for (unsigned int column = 0; column < mysql_num_fields(result.get()); ++column) {
      first.emplace_back(row[column] != nullptr ? row[column] : "");
    }
  }
  return first;
}

// The server's own reset leaves the role and the current database as the borrower had them.
lumapool_reset_outcome Connection::reset(std::uint32_t /*borrower_did*/) {
  MYSQL* handle = handle_.get();
  forbid_reconnect(handle);
  if (mysql_thread_id(handle) != thread_id_ ||
      info_of<const char*>(handle, MARIADB_CONNECTION_USER) != user_) {
    return LUMAPOOL_RESET_IMPOSSIBLE;
  }
  if (mysql_reset_connection(handle) != 0 || mysql_set_character_set(handle, "utf8mb4") != 0) {
    throw last_failure(handle);
  }
  run(restore_role_);
  session_.set_up();
  // No statement goes back to having no database.
  const bool intact = has_database_ || run("SELECT DATABASE()").at(0).empty();
  return intact ? LUMAPOOL_RESET_WHOLE : LUMAPOOL_RESET_IMPOSSIBLE;
}

lumapool_transaction_state Connection::transaction_state() noexcept {
  if (mysql_errno(handle_.get()) != 0) return LUMAPOOL_TRANSACTION_UNKNOWN;
  const auto status = info_of<unsigned int>(handle_.get(), MARIADB_CONNECTION_SERVER_STATUS);
  return (status & SERVER_STATUS_IN_TRANS) != 0 ? LUMAPOOL_TRANSACTION_OPEN
                                                : LUMAPOOL_TRANSACTION_NONE;
}

// An error packet carries no status, though the statement may have begun or ended a transaction.
// The answer to an empty statement does.
void Connection::fail(const Failure& failure) {
  if (failure.kind != LUMAPOOL_ERROR_CONNECTION) mysql_query(handle_.get(), "DO 0");
  throw Failure(failure);
}

bool Connection::drop_prepared() {
  bool held_any = false;
  for (Owned<MYSQL_STMT>* prepared : prepared_) {
    held_any = held_any || *prepared;
    prepared->reset();
  }
  return held_any;
}

void Connection::cancel() {
  query(login_.open().get(), "KILL QUERY " + std::to_string(thread_id_), login_.timeout_ms());
}

// Closing a statement reads its pending rows first. Writing stays open for the goodbye, without
// which the server logs an aborted connection.
void Connection::abandon() noexcept {
  MYSQL* handle = handle_.get();
  const bool has_unread = handle->status != MYSQL_STATUS_READY || mysql_more_results(handle) != 0;
  if (has_unread) shutdown(mysql_get_socket(handle), SHUT_RDWR);
}

}  // namespace lumapool::drivers::mariadb
