// connection.h: one connection to MariaDB or MySQL.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "drivers/common/session.h"
#include "drivers/mariadb/client.h"
#include "drivers/mariadb/login.h"

namespace lumapool::drivers::mariadb {

class Connection {
 public:
  Connection(const lumapool_connect_request& request, lumapool_connection_info& info);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void begin(lumapool_isolation isolation, bool read_only) { session_.begin(isolation, read_only); }
  void commit() { session_.commit(); }
  void rollback() { session_.rollback(); }
  lumapool_reset_outcome reset(std::uint32_t borrower_did);
  lumapool_transaction_state transaction_state() noexcept;
  void cancel();
  MYSQL* native_handle() noexcept { return handle_.get(); }
  void abandon() noexcept;

  [[nodiscard]] bool has_bulk() const { return has_bulk_; }
  // Throws `failure`, having brought transaction_state() up to date.
  [[noreturn]] void fail(const Failure& failure);

  // Where each statement keeps its handle, for drop_prepared() to close.
  void track(Owned<MYSQL_STMT>& prepared) { prepared_.insert(&prepared); }
  void untrack(Owned<MYSQL_STMT>& prepared) { prepared_.erase(&prepared); }
  // Gives the server's prepared statements back. False if this connection held none.
  bool drop_prepared();

 private:
  std::vector<std::string> run(const std::string& sql);
  std::string sql_for_first_role();

  Login login_;
  Owned<MYSQL> handle_;
  std::optional<int> set_up_timeout_ms_;  // Until the pool has the socket, and can shut it down.
  unsigned long thread_id_;
  std::string user_;
  Session session_;
  std::string restore_role_;
  bool has_database_;
  bool has_bulk_ = false;
  std::unordered_set<Owned<MYSQL_STMT>*> prepared_;
};

}  // namespace lumapool::drivers::mariadb
