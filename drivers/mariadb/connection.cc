// connection.cc: opens, resets and cancels on a connection to MariaDB or MySQL.
#include "drivers/mariadb/connection.h"

#include <poll.h>

#include <cerrno>
#include <functional>
#include <memory>
#include <utility>

namespace lumapool::drivers::mariadb {
namespace {

// Connector/C's own read timeout could never be lifted again.
void await_answer(MYSQL* handle, int timeout_ms) {
  pollfd socket{.fd = mysql_get_socket(handle), .events = POLLIN, .revents = 0};
  while (poll(&socket, 1, timeout_ms) < 0 && errno == EINTR) {
  }
  if (socket.revents == 0) {
    throw Failure(LUMAPOOL_ERROR_CONNECTION, "the server did not answer in time after the login");
  }
}

std::vector<std::string> first_row(MYSQL* handle, const std::string& sql,
                                   std::optional<int> timeout_ms) {
  if (mysql_send_query(handle, sql.data(), sql.size()) != 0) throw last_failure(handle);
  if (timeout_ms) await_answer(handle, *timeout_ms);
  if (mysql_read_query_result(handle) != 0) throw last_failure(handle);
  std::vector<std::string> first;
  if (mysql_field_count(handle) == 0) return first;
  const Owned<MYSQL_RES> result(mysql_store_result(handle));
  if (!result) throw last_failure(handle);
  if (MYSQL_ROW row = mysql_fetch_row(result.get())) {
    for (unsigned int column = 0; column < mysql_num_fields(result.get()); ++column) {
      first.emplace_back(row[column] != nullptr ? row[column] : "");
    }
  }
  return first;
}

}  // namespace

bool is_connector_c() { return true; }

Connection::Connection(Login login, const lumapool_connect_request& request,
                       lumapool_connection_info& info)
    : Wire(login.open()),
      login_(std::move(login)),
      set_up_timeout_ms_(login_.timeout_ms()),
      thread_id_(mysql_thread_id(native_handle())),
      user_(info_of<const char*>(native_handle(), MARIADB_CONNECTION_USER)),
      session_(Backend::mysql, std::bind_front(&Connection::run, this), request, info),
      canceller_(std::bind_front(&Connection::run, this),
                 "KILL QUERY " + std::to_string(thread_id_)),
      restore_role_(sql_for_first_role()),
      has_database_(!run("SELECT DATABASE()").at(0).empty()) {
  info.traits |= LUMAPOOL_RESET_DROPS_STATEMENTS;
  info.last_key_sql = last_key_sql;
  set_up_timeout_ms_.reset();
  info.socket = mysql_get_socket(native_handle());
}

std::string Connection::sql_for_first_role() {
  if (mariadb_connection(native_handle()) == 0) {
    return mysql_get_server_version(native_handle()) >= 80000 ? "SET ROLE DEFAULT" : "DO 0";
  }
  return run("SELECT CONCAT('SET ROLE ',"
             " IFNULL(CONCAT('`', REPLACE(CURRENT_ROLE(), '`', '``'), '`'), 'NONE'))")
      .at(0);
}

std::vector<std::string> Connection::run(const std::string& sql) {
  try {
    return first_row(native_handle(), sql, set_up_timeout_ms_);
  } catch (const Failure& failure) {
    fail(failure);
  }
}

// The server's own reset leaves the role and the current database as the borrower had them.
lumapool_reset_outcome Connection::reset(std::uint32_t borrower_did) {
  MYSQL* handle = native_handle();
  forbid_reconnect(handle);
  if (mysql_thread_id(handle) != thread_id_ ||
      info_of<const char*>(handle, MARIADB_CONNECTION_USER) != user_) {
    return LUMAPOOL_RESET_IMPOSSIBLE;
  }
  const bool took_handle = (borrower_did & LUMAPOOL_TOOK_HANDLE) != 0;
  // With no role, one SET does it all. A role's name has to wait for the character set.
  const bool in_one_set = restore_role_ == "SET ROLE NONE" &&
                          std::string_view(mysql_character_set_name(handle)) == "utf8mb4";
  if (mysql_reset_connection(handle) != 0 ||
      (took_handle && mysql_set_server_option(handle, MYSQL_OPTION_MULTI_STATEMENTS_OFF) != 0) ||
      (!in_one_set && mysql_set_character_set(handle, "utf8mb4") != 0)) {
    throw last_failure(handle);
  }
  if (!in_one_set) run(restore_role_);
  session_.set_up(in_one_set ? "NAMES utf8mb4, ROLE NONE" : "");
  // No statement goes back to having no database.
  const bool intact = has_database_ || run("SELECT DATABASE()").at(0).empty();
  return intact ? LUMAPOOL_RESET_WHOLE : LUMAPOOL_RESET_IMPOSSIBLE;
}

lumapool_transaction_state Connection::transaction_state() noexcept {
  if (mysql_errno(native_handle()) != 0) return LUMAPOOL_TRANSACTION_UNKNOWN;
  const auto status = info_of<unsigned int>(native_handle(), MARIADB_CONNECTION_SERVER_STATUS);
  return (status & SERVER_STATUS_IN_TRANS) != 0 ? LUMAPOOL_TRANSACTION_OPEN
                                                : LUMAPOOL_TRANSACTION_NONE;
}

void Connection::cancel() {
  canceller_.cancel([this] {
    return [this, other = std::shared_ptr<MYSQL>(login_.open())](const std::string& sql) {
      return first_row(other.get(), sql, login_.timeout_ms());
    };
  });
}

}  // namespace lumapool::drivers::mariadb
