// connection_test.cc: the mariadb plugin's URLs, TLS and reset.
#include <gmock/gmock.h>
#include <lumapool/lumapool.h>
#include <lumapool/mariadb.h>

#include <optional>
#include <string>
#include <thread>

#include "tests/support/eventually.h"
#include "tests/support/proxy.h"
#include "tests/support/target.h"

namespace lumapool::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Config config_for(int port, const std::string& options = "") {
  auto config = target("mariadb").login(port).as<Config>();
  config.url += options;
  config.maximum_pool_size = 1;
  return config;
}

Config shared(const std::string& options = "") {
  return config_for(shared_mariadb().port(), options);
}

auto opening(const Config& config) {
  return [config] { const Pool pool(config); };
}

TEST(MariadbUrl, ABadOptionIsRefused) {
  EXPECT_THAT(opening(shared("?sslmode=required")),
              ThrowsMessage<ConfigError>(HasSubstr("ssl-mode")));
  EXPECT_THAT(opening(shared("?ssl-mode=on")),
              ThrowsMessage<ConfigError>(HasSubstr("verify_identity")));
  EXPECT_THAT(opening(shared("?ssl-mode=disabled&ssl-ca=ca.pem")),
              ThrowsMessage<ConfigError>(HasSubstr("ssl-mode=disabled")));
}

TEST(MariadbUrl, LocalhostMeansTheGivenPortAndASocketIsNamed) {
  const MariadbServer& server = shared_mariadb();
  Config config = shared();
  config.url = "mysql://localhost:" + std::to_string(server.port());
  EXPECT_EQ(Pool(config).query_value<int>("SELECT @@port"), server.port());
  Pool local({.url = "mysql://root@/test?socket=" + (server.directory() / "socket").string()});
  EXPECT_EQ(local.query_value<std::string>("SELECT USER()"), "root@localhost");
}

void make_certificate(const std::string& name, const std::string& address) {
  run({.arguments = {"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                     "/CN=" + address, "-addext", "subjectAltName=IP:" + address, "-keyout",
                     name + ".key", "-out", name + ".pem"},
       .unprivileged = true});
}

TEST(MariadbTls, AWrongCertificateIsRefusedWhenVerificationIsAskedFor) {
  const TempDirectory folder;
  give_to_unprivileged_user(folder.path());
  make_certificate(folder.file("server"), "127.0.0.1");
  make_certificate(folder.file("stranger"), "127.0.0.1");
  const MariadbServer server(
      {"ssl-cert=" + folder.file("server.pem"), "ssl-key=" + folder.file("server.key")});
  const auto is_encrypted = [&](const std::string& options) {
    Pool pool(config_for(server.port(), options));
    return pool.query("SHOW STATUS LIKE 'Ssl_cipher'").begin()->get<std::string>(1).size() > 0;
  };
  const std::string trusting_server = "?ssl-ca=" + folder.file("server.pem");
  EXPECT_TRUE(is_encrypted(trusting_server));
  EXPECT_TRUE(is_encrypted(""));
  EXPECT_FALSE(is_encrypted("?ssl_mode=DISABLED"));

  const auto is_refused = ThrowsMessage<ConnectionError>(HasSubstr("TLS"));
  EXPECT_THAT(opening(config_for(server.port(), "?ssl-ca=" + folder.file("stranger.pem"))),
              is_refused);
  EXPECT_THAT(opening(config_for(server.port(), "?ssl-mode=verify_identity")), is_refused);
  Config by_other_name = config_for(server.port());
  by_other_name.url = "mariadb://localhost:" + std::to_string(server.port()) + trusting_server;
  EXPECT_THAT(opening(by_other_name), is_refused);
}

TEST(MariadbTls, AServerWithoutItIsRefusedWhenItIsRequired) {
  for (const char* options : {"?ssl-mode=required", "?ssl-mode=verify_identity"}) {
    EXPECT_THAT(opening(shared(options)), ThrowsMessage<ConnectionError>(HasSubstr("TLS")));
  }
}

TEST(MariadbConnection, SendsNoLocalFile) {
  const TempDirectory folder;
  write_file(folder.file("private"), "1\n");
  Pool pool(shared());
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMPORARY TABLE loot (v int)");
  EXPECT_THROW(
      lease.execute("LOAD DATA LOCAL INFILE '" + folder.file("private") + "' INTO TABLE loot"),
      SqlError);
}

TEST(MariadbConnection, ATransactionBegunByAFailingProcedureIsSeen) {
  shared_mariadb().admin(
      "CREATE TABLE begun (v int); CREATE PROCEDURE begin_and_fail() BEGIN START TRANSACTION;"
      " INSERT INTO begun VALUES (1); SIGNAL SQLSTATE '45000'; END");
  Config config = shared();
  config.stateless_routines = {"begin_and_fail"};
  Pool pool(config);
  EXPECT_THROW(pool.acquire().execute("CALL begin_and_fail()"), SqlError);
  pool.execute("INSERT INTO begun VALUES (2)");
  EXPECT_EQ(shared_mariadb().admin("SELECT v FROM begun"), "2");
}

TEST(MariadbConnection, ADeadlockIgnoredOnTheRawHandleCommitsNothing) {
  shared_mariadb().admin(
      "CREATE TABLE locked (id int PRIMARY KEY, v int) SELECT seq AS id, 0 AS v FROM seq_1_to_9");
  Pool pool(shared());
  Pool other(shared());
  for (const bool writes_after : {false, true}) {
    Lease rival = other.acquire();
    rival.execute("BEGIN; UPDATE locked SET v = 1 WHERE id > 1");  // The lighter one is the victim.
    const auto lose = [&](Lease& lease) {
      pool.execute("UPDATE locked SET v = 2 WHERE id = 1");
      {
        const std::jthread waiter(
            [&] { rival.execute("UPDATE locked SET v = 1 WHERE id = 1; ROLLBACK"); });
        const std::string sql = "UPDATE locked SET v = 2 WHERE id = 9";
        MYSQL_STMT* raw = mysql_stmt_init(mariadb::handle(lease));
        mariadb_stmt_execute_direct(raw, sql.data(), sql.size());
        EXPECT_EQ(mysql_stmt_errno(raw), 1213);
        mysql_stmt_close(raw);
      }
      if (writes_after) pool.execute("UPDATE locked SET v = 2 WHERE id = 3");
    };
    EXPECT_THROW(pool.transaction(lose), RolledBackError);
    EXPECT_EQ(pool.query_value<int>("SELECT max(v) FROM locked"), 0);
  }
}

TEST(MariadbConnection, ClosingAmidRowsDoesNotWaitForThem) {
  Proxy proxy(shared_mariadb().port());
  Pool pool(config_for(proxy.port()));
  Lease lease = pool.acquire();
  Rows rows = lease.query("SELECT seq FROM seq_1_to_1000000000");
  proxy.freeze_existing();
  lease.discard();
  pool.close();
  EXPECT_TRUE(eventually([&] { return proxy.open_connections() == 0; }));
}

TEST(MariadbConnection, HangsUpOnAServerThatFallsSilentAfterTheLogin) {
  Proxy proxy(shared_mariadb().port());
  const Config config{.url = "mariadb://slow@127.0.0.1:" + std::to_string(proxy.port()),
                      .connection_timeout = std::chrono::milliseconds(300)};
  // Only a user with no privileges is held up by this.
  shared_mariadb().admin("CREATE USER slow; SET GLOBAL init_connect = 'DO SLEEP(600)'");
  EXPECT_THAT(opening(config), ThrowsMessage<Error>(testing::Not(HasSubstr("denied"))));
  EXPECT_TRUE(eventually([&] { return proxy.open_connections() == 0; }));
  shared_mariadb().admin("SET GLOBAL init_connect = ''");
}

TEST(MariadbCancel, SparesTheSessionOfTheSameIdOnAnotherNode) {
  const MariadbServer own_node;
  const MariadbServer other_node;
  const auto id_of = [](Pool& pool) { return pool.query_value<int>("SELECT CONNECTION_ID()"); };
  const auto count = [&](const std::string& counter) {
    return other_node.admin("SHOW GLOBAL STATUS LIKE '" + counter + "'");
  };
  Proxy balancer(own_node.port());
  Config config = config_for(balancer.port());
  config.statement_timeout = std::chrono::milliseconds(500);
  config.minimum_idle = 0;
  Pool pool(config);
  Pool bystander(config_for(other_node.port()));
  ASSERT_EQ(id_of(pool), id_of(bystander));

  Lease lease = pool.acquire();
  balancer.send_new_connections_to(other_node.port());
  EXPECT_THROW(lease.execute("DO SLEEP(600)"), TimeoutError);
  ASSERT_TRUE(eventually(
      [&] { return balancer.accepted_connections() > 1 && balancer.open_connections() == 0; }));
  EXPECT_EQ(count("Com_kill"), "Com_kill|0");
}

TEST(MariadbReset, BringsBackRoleDatabaseAndCharacterSetOnTheSameConnection) {
  constexpr const char* state =
      "SELECT concat_ws(' ', CONNECTION_ID(), CURRENT_ROLE(), DATABASE(), @@character_set_client,"
      " @@collation_connection, @@time_zone)";
  shared_mariadb().admin("CREATE ROLE `a``b`, other; GRANT `a``b` TO app; GRANT other TO app");
  for (const std::string first_role : {"`a``b`", "NONE"}) {
    shared_mariadb().admin("SET DEFAULT ROLE " + first_role + " FOR app");
    Pool pool(shared());
    const auto fresh = pool.query_value<std::string>(state);
    pool.acquire().execute("SET ROLE other; USE mysql; SET NAMES latin1, time_zone = '+01:00'");
    EXPECT_EQ(pool.query_value<std::string>(state), fresh);
  }
}

TEST(MariadbReset, ReplacesAConnectionThatHadNoDatabase) {
  Config config = shared();
  config.url.erase(config.url.rfind('/'));
  Pool pool(config);
  pool.acquire().execute("USE mysql");
  EXPECT_EQ(pool.query_value<std::optional<std::string>>("SELECT DATABASE()"), std::nullopt);
}

TEST(MariadbReset, UndoesARawHandlesOptionsOnTheSameConnection) {
  Pool pool(shared());
  Lease lease = pool.acquire();
  MYSQL* raw = mariadb::handle(lease);
  const unsigned long id = mysql_thread_id(raw);
  ASSERT_EQ(mysql_set_server_option(raw, MYSQL_OPTION_MULTI_STATEMENTS_ON), 0);
  ASSERT_EQ(mysql_set_character_set(raw, "latin1"), 0);
  lease.release();
  lease = pool.acquire();
  raw = mariadb::handle(lease);
  EXPECT_EQ(mysql_thread_id(raw), id);
  EXPECT_STREQ(mysql_character_set_name(raw), "utf8mb4");
  EXPECT_NE(mysql_query(raw, "DO 1; DO 2"), 0);
}

TEST(MariadbReset, UndoesWhatARawHandleDid) {
  shared_mariadb().admin("CREATE USER guest");
  Pool pool(shared());
  {
    Lease lease = pool.acquire();
    ASSERT_EQ(mysql_query(mariadb::handle(lease), "SELECT 1"), 0);  // And never reads it.
  }
  EXPECT_EQ(pool.query_value<int>("SELECT 42"), 42);
  {
    Lease lease = pool.acquire();
    ASSERT_EQ(mysql_change_user(mariadb::handle(lease), "guest", "", nullptr), 0);
  }
  EXPECT_EQ(pool.query_value<std::string>("SELECT CURRENT_USER()"), "app@%");
}

}  // namespace
}  // namespace lumapool::test
