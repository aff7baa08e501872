// server_test.cc: metrics::Server over HTTP: what it shows, whom it refuses, what it leaves alone.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lumapool/lumapool.h>
#include <lumapool/metrics.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <thread>

#include "observability/tests/fetch.h"
#include "tests/support/eventually.h"
#include "tests/support/target.h"

namespace lumapool::metrics {
namespace {

using namespace std::chrono_literals;
using test::fetch;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

Config named(const std::string& name) { return {.url = "sqlite::memory:", .pool_name = name}; }

// Throws, with promtool's complaints, if it has any.
void check_with_promtool(const std::string& metrics) {
  const test::TempDirectory folder;
  test::write_file(folder.file("metrics"), metrics);
  test::run({.arguments = {"sh", "-c", "promtool check metrics <\"$0\"", folder.file("metrics")}});
}

std::vector<std::string> pool_labels(const Collector& collector) {
  std::vector<std::string> labels;
  for (const auto& family : collector.Collect()) {
    if (family.name != "lumapool_waiters") continue;
    for (const auto& sample : family.metric) labels.push_back(sample.label.at(0).value);
  }
  return labels;
}

TEST(Metrics, PassPromtoolWhateverTheNamesAndSql) {
  Pool pool(named("a\"} 1\n\\b\xFF"));
  Server server(":0");
  server.watch(pool);
  pool.execute("SELECT 1 AS \"x\\\"\"\xFE\"");
  std::string long_name;
  for (int letter = 0; letter < 200; ++letter) long_name += "é";
  pool.execute("SELECT 1 AS \"" + long_name + '"');  // Its label is cut inside a letter.

  const std::string metrics = fetch(server.port(), "/metrics");
  EXPECT_THAT(metrics, AllOf(HasSubstr(R"(lumapool_borrows_total{pool="a\"} 1\n\\b�"} 2)"),
                             HasSubstr(R"(sql="SELECT ? AS \"x\\\"\"�\""} 1)"), HasSubstr("é�\"")));
  check_with_promtool(metrics);
}

TEST(Metrics, HaveHikariCpsNamesAndUnitsOnRequest) {
  Pool pool(named("p"));
  Server tracker(":0", {.names = Names::hikaricp});
  Server micrometer(":0", {.names = Names::hikaricp_micrometer});
  tracker.watch(pool);
  micrometer.watch(pool);
  {
    const Lease lease = pool.acquire();
    std::this_thread::sleep_for(2ms);
  }
  const Lease lease = pool.acquire();

  const std::string metrics = fetch(tracker.port(), "/metrics");
  for (const char* line :
       {"\nhikaricp_connections{", "\nhikaricp_idle_connections{",
        "hikaricp_active_connections{pool=\"p\"} 1\n", "hikaricp_pending_threads{pool=\"p\"} 0\n",
        "hikaricp_max_connections{pool=\"p\"} 10\n", "hikaricp_min_connections{pool=\"p\"} 1\n",
        "hikaricp_connection_timeout_total{pool=\"p\"} 0\n",
        "hikaricp_connection_acquired_nanos_bucket{pool=\"p\",le=\"60000000000\"} 2\n",
        "hikaricp_connection_usage_millis_bucket{pool=\"p\",le=\"1\"} 0\n",
        "hikaricp_connection_usage_millis_bucket{pool=\"p\",le=\"60000\"} 1\n",
        "\nhikaricp_connection_creation_millis_count{", "lumapool_leaks_total{pool=\"p\"} 0\n"}) {
    EXPECT_THAT(metrics, HasSubstr(line));
  }
  EXPECT_THAT(
      fetch(micrometer.port(), "/metrics"),
      AllOf(HasSubstr("hikaricp_connections_active{pool=\"p\"} 1\n"),
            HasSubstr("hikaricp_connections_usage_seconds_bucket{pool=\"p\",le=\"60\"} 1")));
}

TEST(Metrics, HaveSeriesForTheHeaviestStatementsOnly) {
  Pool pool(named("p"));
  Collector collector({.statement_series = 3});
  collector.watch(pool);
  for (int index = 0; index < 1500; ++index) pool.execute("SELECT 1 AS c" + std::to_string(index));
  const auto families = collector.Collect();
  const auto info =
      std::ranges::find(families, "lumapool_sql_info", &prometheus::MetricFamily::name);
  ASSERT_NE(info, families.end());
  EXPECT_EQ(info->metric.size(), 3);
  const auto dropped = std::ranges::find(families, "lumapool_fingerprints_dropped_total",
                                         &prometheus::MetricFamily::name);
  ASSERT_NE(dropped, families.end());
  EXPECT_EQ(dropped->metric.at(0).counter.value, 500);
}

TEST(Collector, GivesEachPoolOneNameForLife) {
  Collector collector;
  Pool first(named("shop"));
  Pool second(named("shop"));
  for (Pool* pool : {&first, &second, &first}) collector.watch(*pool);
  EXPECT_THAT(pool_labels(collector), ElementsAre("shop", "shop #2"));
  first.close();
  EXPECT_THAT(pool_labels(collector), ElementsAre("shop #2"));
  Pool third(named("shop"));
  collector.watch(third);
  EXPECT_THAT(pool_labels(collector), ElementsAre("shop #2", "shop"));
}

TEST(Collector, SeesPoolsComeAndGoDuringScrapes) {
  Collector collector;
  collector.watch_all();
  std::atomic<int> seen{0};
  const auto come_and_go = [&] {
    for (int round = 0; round < 20; ++round) {
      Pool pool(named("brief"));
      const int before = seen;
      pool.execute("SELECT 1");
      seen.wait(before);
    }
  };
  const std::jthread scraper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::vector<std::string> labels = pool_labels(collector);
      EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), labels.size());
      if (labels.empty()) continue;
      ++seen;
      seen.notify_all();
    }
  });
  std::jthread other(come_and_go);
  come_and_go();
  other.join();
  EXPECT_THAT(pool_labels(collector), ElementsAre());
}

TEST(Server, ShowsNoPasswordValueOrLiteral) {
  auto config = test::target("postgres").login().as<Config>();
  config.slow_statement_threshold = 1ms;
  config.on_log = [](LogLevel, std::string_view) {};
  Pool pool(config);
  const test::Socket closed_port = test::Socket::reserve_port();
  Pool down({.url = "postgresql://app:hush1@127.0.0.1:" + std::to_string(closed_port.port()),
             .lazy = true,
             .fail_fast = true,
             .on_log = config.on_log});
  Server server(":0");
  server.watch(pool);
  server.watch(down);
  EXPECT_THROW((void)down.acquire(), ConnectionError);
  EXPECT_THAT([&] { pool.execute("SELECT CAST(CAST(? AS text) AS int)", "hush2"); },
              ThrowsMessage<SqlError>(HasSubstr("hush2")));
  EXPECT_THROW(pool.execute("SELECT 'hush3"), Error);
  pool.execute("SELECT pg_sleep(0.002), 'hush4' /* hush5 */");

  const std::string json = fetch(server.port(), "/status.json");
  EXPECT_THAT(json, AllOf(HasSubstr("SQLSTATE 22P02"), HasSubstr("cannot connect"),
                          HasSubstr("pg_sleep(?), ?")));
  EXPECT_THAT(json + fetch(server.port(), "/metrics"),
              AllOf(Not(HasSubstr("hush")), Not(HasSubstr("s3c}r"))));
}

TEST(Server, AnswersOnlyUnderItsOwnNames) {
  const Server server("127.0.0.1:0", {.allowed_hosts = {"shop.example"}});
  const auto reply = [&](const std::string& host) {
    return fetch(server.port(), "/status.json", {"--include", "--header", "Host: " + host});
  };
  for (const char* host : {"127.0.0.1:1", "[::1]:1", "[::1]", "LocalHost", "shop.example:80"}) {
    EXPECT_THAT(reply(host), AllOf(StartsWith("HTTP/1.1 200"), Not(HasSubstr("Access-Control")),
                                   HasSubstr("Cross-Origin-Resource-Policy: same-origin")));
  }
  for (const char* host : {"other.example", "127.0.0.1.example:1", "localhost.example", "["}) {
    EXPECT_THAT(reply(host), AllOf(StartsWith("HTTP/1.1 403"), HasSubstr("allowed_hosts")));
  }
}

TEST(Server, IsReadOnly) {
  const Server server(":0");
  EXPECT_THAT(fetch(server.port(), "/", {"--include", "--data", "x"}), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(fetch(server.port(), "/other", {"--include"}), StartsWith("HTTP/1.1 404"));
}

TEST(Server, RefusesABusyPortOrABadAddress) {
  const Server first(":0");
  const std::string taken = "127.0.0.1:" + std::to_string(first.port());
  EXPECT_THAT([&] { const Server second(taken); },
              ThrowsMessage<ConfigError>(AllOf(HasSubstr(taken), HasSubstr("already in use"))));
  for (const char* address :
       {"", "9464", "127.0.0.1", "127.0.0.1:", ":65536", ":-1", ":80x", "http://127.0.0.1:0"}) {
    EXPECT_THAT([&] { const Server bad(address); },
                ThrowsMessage<ConfigError>(HasSubstr("HOST:PORT")));
  }
}

TEST(Server, GivesUpItsPortIfItCannotStart) {
  const std::string address = ":" + std::to_string(Server(":0").port());
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const int first_free = dup(STDERR_FILENO);
  close(first_free);
  const rlimit one_more_file{static_cast<rlim_t>(first_free) + 1, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &one_more_file), 0);
  std::string problem;
  try {
    const Server server(address);
  } catch (const Error& error) {
    setrlimit(RLIMIT_NOFILE, &usual);  // A sanitizer needs files to check the next call.
    problem = error.what();
  }
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_THAT(problem, HasSubstr("cannot start"));
  EXPECT_NO_THROW(Server{address});
}

TEST(Server, StalledAndVanishedScrapersHarmNobody) {
  const auto inherited = std::signal(SIGPIPE, SIG_DFL);
  Pool pool(named(std::string(50'000, 'n')));  // Its metrics overflow a socket's buffers.
  Server server(":0");
  server.watch(pool);
  std::vector<test::Socket> stalled;
  for (const std::string_view request : {"GET /metrics HTTP/1.0\r\n\r\n", "GET /met", "G"}) {
    const int socket = stalled.emplace_back(test::Socket::connect(server.port())).descriptor();
    ASSERT_TRUE(
        test::eventually([&] { return send(socket, request.data(), request.size(), 0) > 0; }));
  }
  char first = 0;
  ASSERT_TRUE(test::eventually([&] { return recv(stalled[0].descriptor(), &first, 1, 0) == 1; }));

  pool.soft_evict();  // The borrow that follows needs the pool's lock.
  EXPECT_EQ(pool.query_value<int>("SELECT 1"), 1);
  EXPECT_THAT(fetch(server.port(), "/status.json"), HasSubstr("\"borrows\":1,"));
  stalled.erase(stalled.begin());
  EXPECT_THAT(fetch(server.port(), "/status.json"), HasSubstr("\"borrows\":1,"));
  EXPECT_EQ(std::signal(SIGPIPE, inherited), SIG_DFL);
}

TEST(Server, OutlivesItsCopyInAForkedChild) {
  auto server = std::make_unique<Server>(":0");
  const pid_t child = fork();
  if (child == 0) {
    server.reset();
    _exit(0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_THAT(fetch(server->port(), "/status.json"), HasSubstr("\"pools\":[]"));
}

}  // namespace
}  // namespace lumapool::metrics
