// check_test.cc: `lumapool check` and `lumapool drivers`, and mistakes on the command line.
#include "cli/tests/command.h"
#include "tests/support/proxy.h"

namespace lumapool::test {
namespace {

using testing::ContainsRegex;

class CheckRoute : public testing::TestWithParam<Target> {};

TEST_P(CheckRoute, NamesTheProductAndShowsTheSettings) {
  constexpr std::array products{"SQLite 3", "PostgreSQL 1", "MariaDB 1"};
  const Outcome outcome = command("check", GetParam().login(), {"--set", "maximumPoolSize=7"});
  EXPECT_THAT(outcome, ends_with(0, products.at(static_cast<int>(GetParam().backend)),
                                 "takes writes", "no problem found"));
  EXPECT_THAT(outcome.output, ContainsRegex("maximum_pool_size += 7\n.*max_lifetime += 30min\n"));
}

class CheckServer : public testing::TestWithParam<Target> {
 protected:
  Server& server = GetParam().shared_server();
  Login login = GetParam().login();
};

TEST_P(CheckServer, TellsAWrongPasswordFromAServerThatIsDown) {
  EXPECT_THAT(command("check", {login.url, login.username, "hush"}),
              ends_with(7, "Check the user name and the password", "= ***"));
  const Socket nobody = Socket::reserve_port();
  EXPECT_THAT(command("check", GetParam().login(nobody.port())),
              ends_with(6, "Check that the server runs"));
  login.url.replace(login.url.rfind(Server::database), std::string::npos, "typo");
  EXPECT_THAT(command("check", login), ends_with(6, "Correct the name of the database"));
}

TEST_P(CheckServer, FindsALifetimeAboveTheIdleTimeout) {
  const bool is_postgres = GetParam().backend == Backend::postgres;
  server.admin(is_postgres ? "ALTER ROLE app SET idle_session_timeout = '100s'"
                           : "SET GLOBAL wait_timeout = 100");
  EXPECT_THAT(command("check", login), ends_with(8, "idle for 100s", "max_lifetime = \"80s\""));
  EXPECT_THAT(command("check", login, {"--set", "max_lifetime=0"}), ends_with(8, "is off"));
  EXPECT_THAT(command("check", login, {"--set", "max_lifetime=80s"}), ends_with(0, "timeout 100s"));
  server.admin(is_postgres ? "ALTER ROLE app RESET ALL" : "SET GLOBAL wait_timeout = DEFAULT");
}

INSTANTIATE_TEST_SUITE_P(, CheckRoute, testing::ValuesIn(targets()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, CheckServer, testing::ValuesIn(targets(&Target::has_server)),
                         testing::PrintToStringParamName());

TEST(Check, TellsAnUnknownDsnFromAMissingDriver) {
  for (const std::string scheme : {"odbc:", "qt+odbc:"}) {
    EXPECT_THAT(command({"check", scheme + "DSN=shpo;PWD=hush"}), ends_with(5, "add it to"));
    EXPECT_THAT(command({"check", scheme + "Driver=Oracle;PWD=hush"}), ends_with(4, "ODBC driver"));
    EXPECT_THAT(command({"check", scheme + "Driver=/absent/lib.so"}), ends_with(4, "ODBC driver"));
  }
  EXPECT_THAT(command({"check", "qt+absent:shop"}), ends_with(4, "QABSENT", "Install Qt's driver"));
  EXPECT_THAT(command({"check", "absent:shop"}), ends_with(4, "no plugin 'absent'"));
}

TEST(Check, AdvisesOnTlsOnlyWhenThatIsTheCause) {
  const Socket nobody = Socket::reserve_port();
  const auto check = [](int port) {
    Login login = target("odbc_postgres").login(port);
    login.url += ";SSLmode=require";
    return command("check", login);
  };
  EXPECT_THAT(check(shared_postgres().port()), ends_with(6, "Check the TLS options"));
  EXPECT_THAT(check(nobody.port()), ends_with(6, "Check that the server runs"));
}

TEST(Check, AdvisesOnAFileThatCannotBeOpened) {
  for (const Target& route : targets(std::not_fn(&Target::has_server))) {
    EXPECT_THAT(command("check", route.login("/absent/shop.db")), ends_with(6, "the file's path"));
  }
}

TEST(Check, TriesEveryServerOfThePool) {
  const Target route = target("postgres");
  Proxy frozen(shared_postgres().port());
  frozen.freeze();
  EXPECT_THAT(command("check", route.login(),
                      {"--set", "failover_urls=" + route.login(frozen.port()).url, "--set",
                       "connection_timeout=3s"}),
              ends_with(10, "takes writes", "The server is frozen"));
  EXPECT_THAT(command("check", route.login(), {"--set", "server_role=replica"}),
              ends_with(9, "every server that answers takes writes"));
}

TEST(Check, WantsAPrimaryOnlyWhereThePoolWould) {
  shared_postgres().admin(
      "CREATE USER reader PASSWORD ' hush '; ALTER USER reader SET default_transaction_read_only = "
      "on");
  const Login login{target("postgres").login().url, "reader", " hush "};
  EXPECT_THAT(command("check", login), ends_with(0, "read-only", "= any"));
  EXPECT_THAT(command("check", login, {"--set", "failover_urls=" + login.url}),
              ends_with(9, "= primary", "no server that answers takes writes"));
  EXPECT_THAT(command("check", {login.url, "reader", "hush "}),
              ends_with(7, "a space before or after"));
}

TEST(Check, ReadsAPoolFromAFileAndPlacesItsMistakes) {
  const TempDirectory folder;
  const std::string file = folder.file("lumapool.toml");
  const auto check = [&](const std::string& name, const std::string& more) {
    write_file(file, "[pools.orders]\nurl = 'sqlite::memory:'\nlazy = true\n" + more);
    return command({"check", name, "--config", file});
  };
  EXPECT_THAT(check("orders", ""), ends_with(0, "= orders", "SQLite"));
  EXPECT_THAT(check("order", ""), ends_with(3, "the nearest is orders"));
  EXPECT_THAT(check("orders", "max_lifetme = 1"), ends_with(3, "toml:4:", "max_lifetime"));
  EXPECT_THAT(check("orders", "connection_test_query = 'SELEC 1'"),
              ends_with(3, "Correct that setting's SQL"));
  EXPECT_THAT(check("odbc:DSN=shop;PWD=hush", ""), ends_with(3, "a pool in the file: orders"));
  EXPECT_THAT(command({"check", "orders"}), ends_with(3, "add --config FILE"));
}

TEST(CommandLine, AMistakeShowsNoPassword) {
  const std::string url = "absent://app:hush@127.0.0.1/shop";
  EXPECT_THAT(command({url}), ends_with(2, "unknown command", "check, drivers, query and bench"));
  EXPECT_THAT(command({"check", "odbc:PWD=very", "hush"}), ends_with(2, "Put quotes"));
  EXPECT_THAT(command({"bench", "sqlite::memory:", "--threads", url}), ends_with(2, "--threads"));
  EXPECT_THAT(command({"check", "orders", "--config", url}), ends_with(3, "cannot be read"));
  EXPECT_THAT(command({"check", "sqlite::memory:", "--set", url}), ends_with(3, "KEY=VALUE"));
  EXPECT_THAT(command({"check", url}), ends_with(4, "app:***@"));
  EXPECT_THAT(command({}), ends_with(2, "Usage:"));
  EXPECT_THAT(command({"check", "--help"}), ends_with(0, "5 unknown DSN"));
}

TEST(Drivers, ListsWhatIsThereAndWhyAPluginCannotBeUsed) {
  add_dsn("shop", "Driver=SQLite3;Database=shop.db");
  const TempDirectory folder;
  write_file(folder.file("postgres.so"), "no library");
  const Words environment{"LUMAPOOL_DRIVER_PATH=" + folder.path().string()};
  const Outcome outcome = command({"drivers"}, environment);
  EXPECT_THAT(outcome, ends_with(0, "/sqlite.so", "cannot be loaded", "hidden by"));
  EXPECT_THAT(outcome.output,
              ContainsRegex("ODBC drivers\n.*PostgreSQL Unicode.*DSNs\n.*shop +SQLite3"
                            ".*Qt drivers\n.*QPSQL +qt\\+psql:"));
}

TEST(Qt, IsLoadedOnlyForAUrlThatNeedsIt) {
  const auto libraries_for = [](const char* url) {
    return command({"query", url, "SELECT 1"}, {"LD_DEBUG=files"}).output;
  };
  EXPECT_THAT(libraries_for("qt+sqlite::memory:"), testing::HasSubstr("libQt6Core"));
  EXPECT_THAT(libraries_for("sqlite::memory:"), testing::Not(testing::HasSubstr("libQt6")));
}

}  // namespace
}  // namespace lumapool::test
