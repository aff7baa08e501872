// config.h: a pool's settings. docs/settings.md describes each, with its range.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lumapool/transaction.h"

namespace lumapool {

class Lease;

enum class LogLevel : std::uint8_t { debug, info, warning, error };

enum class ServerRole : std::uint8_t {
  automatic,  ///< primary when there are `failover_urls`, else any.
  any,
  primary,
  replica,
};

enum class Reset : std::uint8_t {
  when_needed,  ///< After a borrower that changed, or may have changed, the connection's state.
  always,       ///< After every borrower that ran a statement, as triggers can change state unseen.
};

struct Credentials {
  std::string username{};
  std::string password{};
};

/// A plain value, which a pool copies. Callbacks run on the pool's own threads, with no lock held.
/// All but `on_log` may run on several at once.
struct Config {
  std::string url{};
  std::string username{};
  std::string password{};
  std::string password_file{};
  std::string pool_name{};

  int maximum_pool_size = 10;
  int minimum_idle = 1;
  int max_waiters = 0;

  std::chrono::milliseconds connection_timeout = std::chrono::seconds(30);
  std::chrono::milliseconds validation_timeout = std::chrono::seconds(1);
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(10);
  std::chrono::milliseconds max_lifetime = std::chrono::minutes(30);
  std::chrono::milliseconds keepalive_time = std::chrono::minutes(2);
  std::chrono::milliseconds leak_detection_threshold{0};
  std::chrono::milliseconds statement_timeout{0};

  bool lazy = false;
  bool fail_fast = false;

  std::string connection_init_sql{};
  std::string connection_test_query{};
  std::string schema{};
  Isolation transaction_isolation = Isolation::server_default;
  bool read_only = false;

  Reset reset = Reset::when_needed;
  std::vector<std::string> stateless_routines{};
  int statement_cache_size = 256;

  std::vector<std::string> failover_urls{};
  ServerRole server_role = ServerRole::automatic;

  bool statistics = false;
  std::chrono::milliseconds slow_statement_threshold{0};

  /// Gets each line in order, one at a time. Until it is set, warnings go to standard error.
  std::function<void(LogLevel, std::string_view)> on_log{};
  /// Asked before each connect. A field that it leaves empty keeps the setting's value. A throw
  /// counts as a failed connect.
  std::function<Credentials()> credentials{};
  /// Sets up a new connection, after `connection_init_sql`, and again after a reset has wiped it.
  /// A throw counts as a failed connect. The lease is valid during the call only.
  std::function<void(Lease&)> after_connect{};
  /// Runs before a connection that still works is closed. A throw does not stop the close.
  std::function<void(Lease&)> before_close{};
};

}  // namespace lumapool
