// cluster.cc: streaming replication for PostgreSQL, and the semi-synchronous kind for MariaDB.
#include "tests/failover/cluster.h"

#include <fmt/format.h>

#include <future>
#include <stdexcept>

#include "tests/support/eventually.h"

namespace lumapool::test {
namespace {

template <typename Condition>
void await(const char* what, const Condition& condition) {
  if (!eventually(condition)) throw std::runtime_error(fmt::format("waited in vain for {}", what));
}

std::unique_ptr<Server> start_mariadb(int index) {
  return std::make_unique<MariadbServer>(
      Settings{fmt::format("server-id={}", index + 1), "log-bin=log", "relay-log=relay",
               "binlog-format=ROW", "rpl-semi-sync-slave-enabled=1",
               "rpl-semi-sync-master-timeout=600000", "rpl-semi-sync-slave-kill-conn-timeout=1"});
}

}  // namespace

Cluster::Cluster(Backend backend, int standbys) : backend_(backend) {
  if (backend == Backend::postgres) {
    add_postgres_servers(standbys);
  } else {
    add_mariadb_servers(standbys);
  }
  servers_[0]->admin("CREATE TABLE writes (writer int, serial int, port int)");
  for (int index = 1; index <= standbys; ++index) {
    await("a standby to catch up", [&] { return has_caught_up(*servers_[index]); });
  }
}

void Cluster::add_postgres_servers(int standbys) {
  const Server& primary = *servers_.emplace_back(std::make_unique<PostgresServer>());
  while (standbys-- > 0) {
    // At a promotion, recovery would else sit out the 5 s before its next try at the primary.
    servers_.push_back(
        std::make_unique<PostgresServer>(primary, Settings{"wal_retrieve_retry_interval=100"}));
  }
  primary.admin("ALTER SYSTEM SET synchronous_standby_names = '*'");
  primary.admin("SELECT pg_reload_conf()");
  await("a synchronous standby", [&] {
    return primary.admin("SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'") ==
           "1";
  });
}

void Cluster::add_mariadb_servers(int standbys) {
  std::vector<std::future<std::unique_ptr<Server>>> starting;
  while (std::ssize(starting) <= standbys) {
    starting.push_back(std::async(std::launch::async, start_mariadb, starting.size()));
  }
  for (auto& server : starting) servers_.push_back(server.get());
  const Server& primary = *servers_[0];
  // Each server has made its own accounts, so the log starts afresh.
  primary.admin(
      "CREATE USER standby; GRANT REPLICATION SLAVE ON *.* TO standby; RESET MASTER;"
      "SET GLOBAL rpl_semi_sync_master_enabled = 1");
  for (int index = 1; index <= standbys; ++index) {
    servers_[index]->admin(fmt::format(
        "SET GLOBAL read_only = 1; RESET MASTER; CHANGE MASTER TO master_host = '127.0.0.1',"
        " master_port = {}, master_user = 'standby', master_use_gtid = slave_pos; START SLAVE",
        primary.port()));
  }
}

bool Cluster::has_caught_up(const Server& standby) const {
  return standby.admin(
             "SELECT count(*) FROM information_schema.tables WHERE table_name = 'writes'") == "1";
}

std::vector<Target> Cluster::routes() const {
  return targets([&](const Target& route) { return route.backend == backend_; });
}

void Cluster::promote(std::size_t index) const {
  const Server& standby = *servers_.at(index);
  if (backend_ == Backend::postgres) {
    standby.admin("SELECT pg_promote(wait => false)");
    await("a promotion", [&] { return standby.admin("SELECT pg_is_in_recovery()") == "f"; });
    return;
  }
  standby.admin("STOP SLAVE IO_THREAD");
  await("the relay log to be applied", [&] {
    return standby.admin(
               "SELECT count(*) FROM information_schema.processlist"
               " WHERE state LIKE 'Slave has read all relay log%'") == "1";
  });
  standby.admin("STOP SLAVE; SET GLOBAL read_only = 0");
}

void Cluster::make_primary_read_only() const {
  const Server& primary = *servers_[0];
  if (backend_ == Backend::postgres) {
    primary.admin("ALTER SYSTEM SET default_transaction_read_only = on");
    primary.admin("SELECT pg_reload_conf()");
  } else {
    primary.admin("SET GLOBAL read_only = 1");
  }
}

std::string server_port_sql(Backend backend) {
  return backend == Backend::postgres ? "inet_server_port()" : "@@port";
}

Config config_for(const Target& route, const std::vector<int>& ports) {
  auto config = route.login(ports.at(0)).as<Config>();
  config.pool_name = route.name;
  for (std::size_t index = 1; index < ports.size(); ++index) {
    config.failover_urls.push_back(route.login(ports[index]).url);
  }
  return config;
}

}  // namespace lumapool::test
