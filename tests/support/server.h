// server.h: private PostgreSQL and MariaDB servers on a free loopback port.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/socket.h"

namespace lumapool::test {

/// Each is "name=value", in the server's own spelling.
using Settings = std::vector<std::string>;

/// Runs from construction, never syncs to disk, and ends with its owner or with the process.
class Server {
 public:
  /// The account for TCP clients. It may do anything, except write to a read-only server.
  static constexpr const char* username = "app";
  static constexpr const char* password = "s3c}r;e@t' {w=%/d";
  static constexpr const char* database = "test";

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  virtual ~Server() = default;

  /// The same for the server's whole life.
  [[nodiscard]] int port() const { return port_.port(); }
  [[nodiscard]] const std::filesystem::path& directory() const { return directory_.path(); }

  /// Ends every session, keeps what was committed, and returns once the port refuses.
  void stop();
  /// As stop(), but as a crash: with no checkpoint, and no word to its replicas.
  void crash();
  /// Returns once the server takes connections.
  void start();
  void restart();
  /// What the server has logged since it last started.
  [[nodiscard]] std::string log() const;

  /// Runs SQL as the administrator in `database`, on a new connection that bypasses lumapool.
  /// Returns the last result, with '|' between columns and '\n' between rows. Throws on failure.
  virtual std::string admin(const std::string& sql) const = 0;  // NOLINT(*-use-nodiscard)

  /// The sessions of `username`.
  [[nodiscard]] int connection_count() const;
  /// Ends them, and returns once they are gone.
  void kill_connections() const;

 protected:
  Server() = default;
  /// Starts the server for the first time. `shutdown_signal` asks it for a clean stop.
  void launch(Command command, int shutdown_signal);

 private:
  [[nodiscard]] virtual std::string list_sessions_sql() const = 0;
  [[nodiscard]] virtual std::string kill_session_sql(const std::string& id) const = 0;
  [[nodiscard]] std::vector<std::string> sessions() const;
  [[nodiscard]] bool answers() const;

  TempDirectory directory_;
  Socket port_ = Socket::reserve_port();
  Command command_;
  int shutdown_signal_ = 0;
  std::unique_ptr<Process> process_;
};

class PostgresServer final : public Server {
 public:
  explicit PostgresServer(const Settings& settings = {});
  /// A streaming standby, made from a copy of the primary's data.
  PostgresServer(const Server& primary, const Settings& settings);
  std::string admin(const std::string& sql) const override;  // NOLINT(*-use-nodiscard)

  /// The path of one of PostgreSQL's programs, such as "pg_basebackup".
  static std::string program(const std::string& name);

 private:
  void write_settings(const Settings& settings) const;
  void launch_postgres();
  [[nodiscard]] std::string list_sessions_sql() const override;
  [[nodiscard]] std::string kill_session_sql(const std::string& id) const override;
};

class MariadbServer final : public Server {
 public:
  explicit MariadbServer(const Settings& settings = {});
  std::string admin(const std::string& sql) const override;  // NOLINT(*-use-nodiscard)

 private:
  [[nodiscard]] std::string list_sessions_sql() const override;
  [[nodiscard]] std::string kill_session_sql(const std::string& id) const override;
};

/// One of each for the whole program, started on first use.
PostgresServer& shared_postgres();
MariadbServer& shared_mariadb();

}  // namespace lumapool::test
