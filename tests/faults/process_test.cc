// process_test.cc: the pool among signals, forks and sockets.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "tests/faults/stage.h"

namespace lumapool::test {
namespace {

// This process's sockets whose peer is the port.
std::vector<int> sockets_to(int port) {
  std::vector<int> sockets;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        peer.sin_family == AF_INET && ntohs(peer.sin_port) == port) {
      sockets.push_back(descriptor);
    }
  }
  return sockets;
}

int option_of(int socket, int level, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket, level, option, &value, &size);
  return value;
}

using InProcess = Stage;
INSTANTIATE_FOR_ROUTES(InProcess, true);

// A client library may ignore SIGPIPE as it loads, and an application may take that back.
TEST_P(InProcess, WritingToAClosedConnectionRaisesNoSigpipe) {
  Pool pool(config);
  Lease lease = pool.acquire();
  static volatile std::sig_atomic_t raised = 0;
  raised = 0;
  const auto earlier = std::signal(SIGPIPE, [](int) { raised = 1; });
  for (const int socket : sockets_to(network.port())) shutdown(socket, SHUT_WR);
  EXPECT_THROW(lease.execute("SELECT ?", std::string(1 << 20, 'a')), ConnectionError);
  lease.release();
  pool.close();
  std::signal(SIGPIPE, earlier);
  EXPECT_EQ(raised, 0);
}

using WithSocket = Stage;
INSTANTIATE_FOR_ROUTES(WithSocket, route.has_socket);

TEST_P(WithSocket, TcpGivesUpOnAVanishedPeerWithinMinutes) {
  const Pool pool(config);
  const std::vector<int> sockets = sockets_to(network.port());
  ASSERT_FALSE(sockets.empty());
  for (const int socket : sockets) {
    EXPECT_EQ(option_of(socket, SOL_SOCKET, SO_KEEPALIVE), 1);
    EXPECT_LE(option_of(socket, IPPROTO_TCP, TCP_KEEPIDLE), 120);
    EXPECT_THAT(option_of(socket, IPPROTO_TCP, TCP_USER_TIMEOUT),
                testing::AllOf(testing::Gt(0), testing::Le(120'000)));
  }
}

// Its exit code counts what went wrong.
[[noreturn]] void be_the_child(std::unique_ptr<Pool>& inherited, Lease& held,
                               const Config& config) {
  const auto is_refused = [](const auto& use) {
    try {
      use();
      return false;
    } catch (const PoolClosedError&) {
      return true;
    }
  };
  alarm(30);
  int wrong = is_refused([&] { (void)inherited->acquire(); }) ? 0 : 1;
  wrong += is_refused([&] { held.execute("SELECT 1"); }) ? 0 : 1;
  held.release();
  inherited.reset();
  wrong += Pool(config).query_value<int>("SELECT 1") == 1 ? 0 : 1;
  std::exit(wrong);  // NOLINT(concurrency-mt-unsafe): exit handlers are part of the test.
}

TEST_P(InProcess, AForkedChildLeavesTheParentsConnectionsAlone) {
  config.maximum_pool_size = 3;
  auto pool = std::make_unique<Pool>(config);
  const auto sessions = [&] {
    std::set<std::int64_t> ids;
    for (Lease& lease : borrow(*pool, 3)) ids.insert(session_of(lease));
    return ids;
  };
  const std::set<std::int64_t> before = sessions();
  Lease held = pool->acquire();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) be_the_child(pool, held, config);

  int status = -1;
  while (waitpid(child, &status, WNOHANG) == 0) EXPECT_EQ(pool->query_value<int>("SELECT 1"), 1);
  EXPECT_EQ(status, 0);
  held.release();
  EXPECT_EQ(sessions(), before);
}

}  // namespace
}  // namespace lumapool::test
