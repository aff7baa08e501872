// cluster.h: a primary and its standbys, on the database's own replication.
#pragma once

#include <lumapool/config.h>

#include <memory>
#include <string>
#include <vector>

#include "tests/support/target.h"

namespace lumapool::test {

/// Server 0 starts as the primary. A commit there returns once a standby has received it.
/// All have the table `writes (writer, serial, port)`.
class Cluster {
 public:
  Cluster(Backend backend, int standbys);

  [[nodiscard]] Server& operator[](std::size_t index) const { return *servers_.at(index); }
  /// The native plugin's, ODBC's and Qt's.
  [[nodiscard]] std::vector<Target> routes() const;

  /// Returns once the standby takes writes.
  void promote(std::size_t index) const;
  /// Server 0 goes on running and keeps its sessions, but refuses writes.
  void make_primary_read_only() const;

 private:
  void add_postgres_servers(int standbys);
  void add_mariadb_servers(int standbys);
  [[nodiscard]] bool has_caught_up(const Server& standby) const;

  Backend backend_;
  std::vector<std::unique_ptr<Server>> servers_;
};

/// An SQL expression for the port of the server that evaluates it.
std::string server_port_sql(Backend backend);
/// Default settings, with a URL for each port.
Config config_for(const Target& route, const std::vector<int>& ports);

}  // namespace lumapool::test
