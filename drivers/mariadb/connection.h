// connection.h: one connection to MariaDB or MySQL.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drivers/common/session.h"
#include "drivers/mariadb/canceller.h"
#include "drivers/mariadb/login.h"
#include "drivers/mariadb/wire.h"

namespace lumapool::drivers::mariadb {

class Connection : public Wire {
 public:
  Connection(const lumapool_connect_request& request, lumapool_connection_info& info)
      : Connection(Login(request), request, info) {}

  void begin(lumapool_isolation isolation, bool read_only) { session_.begin(isolation, read_only); }
  void commit() { session_.commit(); }
  void rollback() { session_.rollback(); }
  lumapool_reset_outcome reset(std::uint32_t borrower_did);
  lumapool_transaction_state transaction_state() noexcept;
  void cancel();

 private:
  Connection(Login login, const lumapool_connect_request& request, lumapool_connection_info& info);
  std::vector<std::string> run(const std::string& sql);
  std::string sql_for_first_role();

  Login login_;
  std::optional<int> set_up_timeout_ms_;  // Until the pool has the socket, and can shut it down.
  unsigned long thread_id_;
  std::string user_;
  Session session_;
  Canceller canceller_;
  std::string restore_role_;
  bool has_database_;
};

}  // namespace lumapool::drivers::mariadb
