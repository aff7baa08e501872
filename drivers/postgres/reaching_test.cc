// reaching_test.cc: how the postgres plugin reaches a server: URLs, TLS and PgBouncer.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <lumapool/lumapool.h>
#include <sys/socket.h>

#include <atomic>
#include <future>

#include "tests/support/eventually.h"
#include "tests/support/proxy.h"
#include "tests/support/target.h"

namespace lumapool {
namespace {

using namespace std::chrono_literals;
using test::Server;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Config config_for(int port, const std::string& options = "") {
  auto config = test::target("postgres").login(port).as<Config>();
  config.url += options;
  return config;
}

TEST(PostgresUrl, ABadOneIsAConfigErrorThatShowsNoPartOfThePassword) {
  const test::Socket unused = test::Socket::reserve_port();
  for (const char* pattern :
       {"postgresql://app:hush%zz@127.0.0.1:{}/a", "postgresql://app:hush/hush@127.0.0.1:{}/a",
        "postgresql://app:x@hush@127.0.0.1:{}/a", "postgresql://app:hush@[::1:{}/a",
        "postgresql://127.0.0.1:{}/a?password=hush%zz", "postgresql:app:hush@127.0.0.1:{}",
        "postgresql://app:hush@127.0.0.1:{}/a?sslmode=perhaps",
        "postgresql://app:hush@127.0.0.1:{}x/a"}) {
    const std::string url = fmt::format(fmt::runtime(pattern), unused.port());
    EXPECT_THAT([&] { Pool({.url = url}); }, ThrowsMessage<ConfigError>(Not(HasSubstr("hush"))))
        << url;
  }
  EXPECT_THAT([&] { Pool{config_for(unused.port(), "?sslmod=require")}; },
              ThrowsMessage<ConfigError>(HasSubstr("sslmod")));
}

TEST(PostgresUrl, GivesTheLoginUnlessTheSettingsDo) {
  test::PostgresServer& server = test::shared_postgres();
  server.admin("CREATE ROLE guest LOGIN PASSWORD 'p@ss/word'");
  Config config{.url = fmt::format("postgres://guest:p%40ss%2Fword@127.0.0.1:{}/{}", server.port(),
                                   Server::database)};
  EXPECT_EQ(Pool(config).query_value<std::string>("SELECT current_user"), "guest");
  config.username = Server::username;
  EXPECT_THAT([&] { Pool{config}; }, ThrowsMessage<LoginError>(HasSubstr("authentication failed")));
  config.password = Server::password;
  EXPECT_EQ(Pool(config).query_value<std::string>("SELECT current_user"), Server::username);
}

TEST(PostgresConnect, HangsUpOnASilentServer) {
  test::Proxy proxy(test::shared_postgres().port());
  proxy.freeze();
  Config config = config_for(proxy.port());
  config.connection_timeout = 300ms;
  EXPECT_THROW(Pool{config}, Error);
  EXPECT_TRUE(test::eventually([&] { return proxy.open_connections() == 0; }));
}

TEST(PostgresConnect, SaysThatItTimedOutWhenNothingAnswersItsDialling) {
  const test::Socket full = test::Socket::listen();
  ASSERT_EQ(listen(full.descriptor(), 0), 0);  // The kernel ignores all callers after the first.
  const test::Socket first = test::Socket::connect(full.port());
  std::atomic<bool> timed_out = false;
  Config config = config_for(full.port());
  config.connection_timeout = 300ms;
  config.lazy = true;
  config.on_log = [&](LogLevel /*level*/, std::string_view line) {
    if (line.find("failed: timeout expired") != std::string_view::npos) timed_out = true;
  };
  Pool pool(config);
  EXPECT_THROW((void)pool.acquire(), Error);
  EXPECT_TRUE(test::eventually([&] { return timed_out.load(); }));
}

TEST(PostgresConnect, GoesOnToTheNextHostAfterTheUrlsTimeout) {
  test::Proxy silent(test::shared_postgres().port());
  silent.freeze();
  Config config = config_for(test::shared_postgres().port(), "?connect_timeout=2");
  config.url.insert(config.url.find("127.0.0.1"), fmt::format("127.0.0.1:{},", silent.port()));
  config.maximum_pool_size = 1;
  EXPECT_EQ(Pool(config).query_value<int>("SELECT 1"), 1);
}

TEST(PostgresConnect, PrintsNoNoticeOfTheLogin) {
  test::PostgresServer& server = test::shared_postgres();
  // Each login is warned that there is no such configuration.
  server.admin(
      "CREATE ROLE noisy LOGIN PASSWORD 'x';"
      " ALTER ROLE noisy SET default_text_search_config = missing");
  for (const char* options : {"", "?connect_timeout=20"}) {
    testing::internal::CaptureStderr();
    Pool({.url = config_for(server.port(), options).url, .username = "noisy", .password = "x"})
        .close();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << options;
  }
  EXPECT_THAT(server.log(), HasSubstr("WARNING:  invalid value for parameter"));
}

// Makes NAME.key and a self-signed NAME.crt for 127.0.0.1.
void make_certificate(const std::string& name) {
  test::run({.arguments = {"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                           "/CN=lumapool", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                           name + ".key", "-out", name + ".crt"},
             .unprivileged = true});
}

TEST(PostgresTls, AWrongCertificateIsRefusedWhenVerificationIsAskedFor) {
  const test::TempDirectory folder;
  test::give_to_unprivileged_user(folder.path());
  make_certificate(folder.file("server"));
  make_certificate(folder.file("stranger"));
  const test::PostgresServer server({"ssl=on", "ssl_cert_file=" + folder.file("server.crt"),
                                     "ssl_key_file=" + folder.file("server.key")});
  const auto trusting = [&](const char* certificate) {
    return config_for(server.port(),
                      "?sslmode=verify-full&sslrootcert=" + folder.file(certificate));
  };

  Pool pool(trusting("server.crt"));
  EXPECT_TRUE(pool.query_value<bool>("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"));
  EXPECT_THAT([&] { Pool{trusting("stranger.crt")}; },
              ThrowsMessage<ConnectionError>(HasSubstr("certificate verify failed")));
  EXPECT_THAT([] { Pool{config_for(test::shared_postgres().port(), "?sslmode=require")}; },
              ThrowsMessage<ConnectionError>(HasSubstr("SSL was required")));
}

// In transaction mode, with two server connections that it lends in rotation.
class PgBouncer : public testing::Test {
 protected:
  void SetUp() override {
    test::give_to_unprivileged_user(folder.path());
    test::write_file(folder.file("users"),
                     fmt::format("\"{}\" \"{}\"\n", Server::username, Server::password));
    test::write_file(
        folder.file("pgbouncer.ini"),
        fmt::format("[databases]\n* = host=127.0.0.1 port={} timezone=Asia/Tokyo\n[pgbouncer]\n"
                    "listen_addr=127.0.0.1\nlisten_port={}\nunix_socket_dir=\nauth_type=plain\n"
                    "auth_file={}\npool_mode=transaction\ndefault_pool_size=2\n"
                    "server_round_robin=1\n",
                    server.port(), port.port(), folder.file("users")));
    process.emplace(test::Command{
        .arguments = {"/usr/sbin/pgbouncer", folder.file("pgbouncer.ini")}, .unprivileged = true});
    ASSERT_TRUE(test::eventually([&] {
      return process->output().find("process up") != std::string::npos;
    })) << process->output();
  }

  test::PostgresServer& server = test::shared_postgres();
  test::TempDirectory folder;
  test::Socket port = test::Socket::reserve_port();
  std::optional<test::Process> process;
};

TEST_F(PgBouncer, WorksWithDefaultSettings) {
  constexpr Timestamp noon = std::chrono::sys_days(2024y / 2 / 29) + 12h;
  constexpr int threads = 6;
  constexpr int rounds = 30;
  Pool pool(config_for(port.port()));
  pool.execute("CREATE TABLE bounced (n int, at timestamp)");
  const auto work = [&] {
    const char* insert = "INSERT INTO bounced VALUES (?, ?)";
    for (int n = 0; n < rounds; ++n) {
      EXPECT_EQ(pool.query_value<int>("SELECT ? + 1", n), n + 1);
      pool.transaction([&] { pool.execute(insert, n, noon); });
      pool.execute_batch(insert, std::vector(2, std::pair(n, noon)));
      pool.acquire().execute("DO $$BEGIN END$$");  // Has the connection reset.
    }
  };
  std::vector<std::future<void>> workers(threads);
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();

  EXPECT_EQ(server.admin("SELECT at, count(*) FROM bounced GROUP BY at"),
            fmt::format("2024-02-29 12:00:00|{}", 3 * threads * rounds));
  EXPECT_EQ(pool.query_value<int>("SELECT count(*) FROM pg_prepared_statements"), 0);
}

TEST_F(PgBouncer, ASettingThatItWouldLoseIsRefused) {
  Config config = config_for(port.port());
  config.read_only = true;
  EXPECT_THAT([&] { Pool{config}; }, ThrowsMessage<ConfigError>(HasSubstr("ALTER ROLE")));
}

}  // namespace
}  // namespace lumapool
