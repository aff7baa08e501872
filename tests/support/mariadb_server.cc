// mariadb_server.cc: sets up a MariaDB server, and administers it over its Unix socket.
#include <fmt/format.h>
#include <mysql.h>

#include <stdexcept>

#include "tests/support/server.h"

namespace lumapool::test {
namespace {

std::string as_text(MYSQL_RES* result) {
  std::string text;
  const char* separator = "";
  while (MYSQL_ROW row = mysql_fetch_row(result)) {
    for (unsigned column = 0; column < mysql_num_fields(result); ++column) {
      text += column == 0 ? std::exchange(separator, "\n") : "|";
      if (row[column] != nullptr) text += row[column];
    }
  }
  return text;
}

}  // namespace

MariadbServer::MariadbServer(const Settings& settings) {
  const std::string folder = directory();
  const auto command = [&](const char* program, const Settings& options) {
    Command made{.arguments = {program, "--no-defaults", "--datadir=" + folder + "/data",
                               "--tmpdir=" + folder, "--innodb-log-file-size=32M",
                               "--innodb-flush-method=nosync", "--debug-no-sync",
                               "--innodb-use-native-aio=0", "--skip-name-resolve"},
                 .unprivileged = true};
    for (const std::string& option : options) made.arguments.push_back("--" + option);
    return made;
  };
  give_to_unprivileged_user(folder);
  run(command("mariadb-install-db", {"auth-root-authentication-method=normal", "skip-test-db"}));

  write_file(folder + "/init.sql", fmt::format("CREATE DATABASE IF NOT EXISTS {};\n", database));
  Settings options{"bind-address=127.0.0.1",
                   fmt::format("port={}", port()),
                   "socket=" + folder + "/socket",
                   "init-file=" + folder + "/init.sql",
                   "character-set-server=utf8mb4",
                   "max-allowed-packet=256M",
                   "innodb-flush-log-at-trx-commit=2",
                   "innodb-doublewrite=0",
                   "max-connections=300",
                   "max-connect-errors=1000000"};
  options.insert(options.end(), settings.begin(), settings.end());
  launch(command("/usr/sbin/mariadbd", options), SIGTERM);
  admin(fmt::format(R"(DROP USER IF EXISTS root@'127.0.0.1', root@'::1';
                       CREATE USER {0} IDENTIFIED BY "{1}";
                       GRANT ALL ON *.* TO {0} WITH GRANT OPTION;
                       REVOKE READ_ONLY ADMIN ON *.* FROM {0})",
                    username, password));
}

std::string MariadbServer::admin(const std::string& sql) const {
  const std::unique_ptr<MYSQL, decltype(&mysql_close)> owner(mysql_init(nullptr), mysql_close);
  MYSQL* connection = owner.get();
  mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (mysql_real_connect(connection, "localhost", "root", "", database, 0,
                         (directory() / "socket").c_str(), CLIENT_MULTI_STATEMENTS) == nullptr) {
    throw std::runtime_error(mysql_error(connection));
  }
  std::string text;
  for (int status = mysql_query(connection, sql.c_str()); status == 0;
       status = mysql_next_result(connection)) {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
        mysql_store_result(connection), mysql_free_result);
    text = result ? as_text(result.get()) : "";
  }
  if (mysql_errno(connection) != 0) throw std::runtime_error(mysql_error(connection));
  return text;
}

std::string MariadbServer::list_sessions_sql() const {
  return fmt::format("SELECT id FROM information_schema.processlist WHERE user = '{}'", username);
}

std::string MariadbServer::kill_session_sql(const std::string& id) const {
  // Error 1094: the session has ended by itself meanwhile.
  return fmt::format("BEGIN NOT ATOMIC DECLARE EXIT HANDLER FOR 1094 BEGIN END; KILL {}; END", id);
}

}  // namespace lumapool::test
