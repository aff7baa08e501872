// support_test.cc: the servers and the proxy do what other tests rely on.
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>

#include "tests/support/eventually.h"
#include "tests/support/proxy.h"
#include "tests/support/target.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(ProcessTest, GivesStatusAndOutput) {
  const Process process({.arguments = {"sh", "-c", "echo $A; exit 3"}, .environment = {"A=b c"}});
  EXPECT_EQ(process.wait(), 3);
  EXPECT_EQ(process.output(), "b c\n");
}

class ServerTest : public testing::TestWithParam<Target> {
 protected:
  static Command client(int port, const std::string& password, const std::string& sql) {
    const std::string number = std::to_string(port);
    if (GetParam().backend == Backend::postgres) {
      return {.arguments = {PostgresServer::program("psql"), "-XAth", "127.0.0.1", "-p", number,
                            "-c", sql, Server::database, Server::username},
              .environment = {"PGPASSWORD=" + password}};
    }
    return {.arguments = {"mariadb", "--no-defaults", "-Nh", "127.0.0.1", "-P", number, "-u",
                          Server::username, "-p" + password, "-e", sql, Server::database}};
  }
};

TEST_P(ServerTest, ChecksPasswordsKeepsDataOverARestartAndKillsSessions) {
  const auto server = GetParam().start_server({"max_connections=77"});
  server->admin("CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2), (3, 4)");
  server->stop();
  EXPECT_THROW(server->admin("SELECT 1"), std::runtime_error);
  server->start();
  EXPECT_EQ(server->admin("SELECT * FROM t"), "1|2\n3|4");
  EXPECT_THAT(server->admin(GetParam().backend == Backend::postgres ? "SHOW max_connections"
                                                                    : "SELECT @@max_connections"),
              HasSubstr("77"));

  const Proxy proxy(server->port());
  EXPECT_EQ(run(client(proxy.port(), Server::password, "SELECT sum(a) FROM t")), "4\n");
  EXPECT_THROW(run(client(proxy.port(), "wrong", "SELECT 1")), std::runtime_error);

  ASSERT_TRUE(eventually([&] { return server->connection_count() == 0; }));
  const Process sleeper(
      client(server->port(), Server::password,
             GetParam().backend == Backend::postgres ? "SELECT pg_sleep(99)" : "SELECT sleep(99)"));
  ASSERT_TRUE(eventually([&] { return server->connection_count() == 1; }));
  server->kill_connections();
  EXPECT_THAT(sleeper.wait_for(20s), testing::Optional(testing::Ne(0)));
}

INSTANTIATE_TEST_SUITE_P(Backends, ServerTest,
                         testing::Values(target("postgres"), target("mariadb")),
                         testing::PrintToStringParamName());

class ProxyTest : public testing::Test {
 protected:
  struct Connection {
    Socket client;
    Socket server;
  };

  Connection connect() {
    Connection connection{Socket::connect(proxy.port()), {}};
    EXPECT_TRUE(eventually([&] { return bool(connection.server = listener.accept()); }));
    return connection;
  }

  static void say(const Socket& socket, std::string_view text) {
    ASSERT_EQ(send(socket.descriptor(), text.data(), text.size(), MSG_NOSIGNAL), text.size());
  }

  /// What arrives within `limit`: some text, "closed" or "nothing".
  static std::string hear(const Socket& socket, std::chrono::milliseconds limit = 20s) {
    std::array<char, 64> buffer{};
    ssize_t size = 0;
    const auto arrived = [&] {
      size = recv(socket.descriptor(), buffer.data(), buffer.size(), 0);
      return size >= 0;
    };
    if (!eventually(arrived, limit)) return "nothing";
    return size == 0 ? "closed" : std::string(buffer.data(), size);
  }

  Socket listener = Socket::listen();
  Proxy proxy{listener.port()};
};

TEST_F(ProxyTest, FrozenConnectionsHoldTheirBytesWhileNewOnesWork) {
  const Connection old = connect();
  proxy.freeze_existing();
  say(old.client, "held");
  const Connection fresh = connect();
  say(fresh.client, "question");
  EXPECT_EQ(hear(fresh.server), "question");
  say(fresh.server, "answer");
  EXPECT_EQ(hear(fresh.client), "answer");
  EXPECT_EQ(proxy.round_trips(), 1);
  EXPECT_EQ(hear(old.server, 50ms), "nothing");
  proxy.thaw();
  EXPECT_EQ(hear(old.server), "held");
}

TEST_F(ProxyTest, CountsHundredsOfFrozenConnections) {
  proxy.freeze();
  std::vector<Socket> clients(600);
  for (Socket& client : clients) client = Socket::connect(proxy.port());
  EXPECT_TRUE(eventually([&] { return proxy.open_connections() == 600; }));
  EXPECT_FALSE(listener.accept());
  clients.clear();
  EXPECT_TRUE(eventually([&] { return proxy.open_connections() == 0; }));
  EXPECT_EQ(proxy.peak_connections(), 600);
}

TEST_F(ProxyTest, DelaysAndCuts) {
  proxy.delay_connects(100ms);
  const auto start = std::chrono::steady_clock::now();
  const Connection connection = connect();
  EXPECT_GE(std::chrono::steady_clock::now() - start, 100ms);
  proxy.cut();
  EXPECT_EQ(hear(connection.client), "closed");
  EXPECT_EQ(hear(connection.server), "closed");
}

TEST_F(ProxyTest, CutsTheAnswerToARequestThatArrived) {
  const Connection connection = connect();
  proxy.cut_answer_to("COMMIT");
  say(connection.client, "COMMIT;");
  EXPECT_EQ(hear(connection.server), "COMMIT;");
  say(connection.server, "done");
  EXPECT_EQ(hear(connection.client), "closed");
}

}  // namespace
}  // namespace lumapool::test
