// postgres_server.cc: sets up a PostgreSQL cluster, and administers it over its Unix socket.
#include <fmt/format.h>
#include <libpq-fe.h>

#include <stdexcept>

#include "tests/support/server.h"

namespace lumapool::test {

PostgresServer::PostgresServer(const Settings& settings) {
  const std::string data = directory() / "data";
  give_to_unprivileged_user(directory());
  run({.arguments = {program("initdb"), "--no-sync", "--username=postgres", "--encoding=UTF8",
                     "--locale=C", "--auth-local=trust", "--auth-host=scram-sha-256", data},
       .unprivileged = true});
  write_settings(settings);
  run({.arguments = {"sh", "-c", R"(echo "CREATE DATABASE $0" | "$@")", database,
                     program("postgres"), "--single", "-D", data, "-c",
                     "default_transaction_read_only=off", "postgres"},
       .unprivileged = true});
  launch_postgres();
  admin(fmt::format("CREATE ROLE {} LOGIN SUPERUSER PASSWORD $${}$$", username, password));
}

PostgresServer::PostgresServer(const Server& primary, const Settings& settings) {
  give_to_unprivileged_user(directory());
  run({.arguments = {program("pg_basebackup"), "--no-sync", "--no-manifest", "--checkpoint=fast",
                     "--write-recovery-conf", "--username=postgres", "--host", primary.directory(),
                     "--port", std::to_string(primary.port()), "--pgdata", directory() / "data"},
       .unprivileged = true});
  write_settings(settings);
  launch_postgres();
}

// Settings in the file, unlike those on the command line, give way to ALTER SYSTEM.
void PostgresServer::write_settings(const Settings& settings) const {
  std::string text = fmt::format(
      "listen_addresses='127.0.0.1'\nport={}\nunix_socket_directories='{}'\ntimezone=UTC\n"
      "fsync=off\nfull_page_writes=off\nmax_connections=300\nshared_buffers=32MB\njit=off\n"
      "dynamic_shared_memory_type=mmap\n",
      port(), directory().string());
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    text += fmt::format("{}='{}'\n", setting.substr(0, equals), setting.substr(equals + 1));
  }
  write_file(directory() / "data/postgresql.conf", text);
}

void PostgresServer::launch_postgres() {
  launch({.arguments = {program("postgres"), "-D", directory() / "data"},
          .unprivileged = true,
          .stop_signal = SIGQUIT},
         SIGINT);
}

std::string PostgresServer::admin(const std::string& sql) const {
  const std::string address = fmt::format(
      "host={} port={} user=postgres dbname={} options='-c client_min_messages=error "
      "-c default_transaction_read_only=off'",
      directory().string(), port(), database);
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdb(address.c_str()),
                                                                PQfinish);
  if (PQstatus(connection.get()) != CONNECTION_OK) {
    throw std::runtime_error(PQerrorMessage(connection.get()));
  }
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(connection.get(), sql.c_str()),
                                                             PQclear);
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
    throw std::runtime_error(PQerrorMessage(connection.get()));
  }
  std::string text;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    if (row > 0) text += '\n';
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      if (column > 0) text += '|';
      text += PQgetvalue(result.get(), row, column);
    }
  }
  return text;
}

std::string PostgresServer::program(const std::string& name) {
  std::string folder = run({.arguments = {"pg_config", "--bindir"}});
  folder.pop_back();  // The newline.
  return folder + '/' + name;
}

std::string PostgresServer::list_sessions_sql() const {
  return fmt::format("SELECT pid FROM pg_stat_activity WHERE usename = '{}'", username);
}

std::string PostgresServer::kill_session_sql(const std::string& id) const {
  return fmt::format("SELECT pg_terminate_backend({})", id);
}

}  // namespace lumapool::test
