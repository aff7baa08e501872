// operations_test.cc: the real consumers: Prometheus with the rules and dashboard, and a browser.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lumapool/lumapool.h>
#include <lumapool/metrics.h>

#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "observability/tests/fetch.h"
#include "tests/support/eventually.h"
#include "tests/support/target.h"

namespace lumapool::metrics {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using test::eventually;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Prometheus {
 public:
  explicit Prometheus(int target_port) {
    const Json target{{"targets", {"127.0.0.1:" + std::to_string(target_port)}}};
    const Json job{{"job_name", "app"}, {"scrape_interval", "1s"}, {"static_configs", {target}}};
    test::write_file(folder_.file("config.yml"), Json{{"scrape_configs", {job}}}.dump());
    process_.emplace(test::Command{
        .arguments = {"prometheus", "--config.file=" + folder_.file("config.yml"),
                      "--storage.tsdb.path=" + folder_.file("data"),
                      "--web.listen-address=127.0.0.1:" + std::to_string(port_.port())}});
    EXPECT_TRUE(eventually([&] {
      return process_->output().find("is ready") != std::string::npos;
    })) << process_->output();
  }

  // The first of the result, or nothing.
  [[nodiscard]] std::string value_of(const std::string& query) const {
    const Json reply = Json::parse(
        test::fetch(port_.port(), "/api/v1/query", {"--data-urlencode", "query=" + query}));
    return reply.value("/data/result/0/value/1"_json_pointer, "");
  }

 private:
  test::TempDirectory folder_;
  test::Socket port_ = test::Socket::reserve_port();
  std::optional<test::Process> process_;
};

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from)) != std::string::npos;) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST(Operations, AlertRulesPassTheirTests) {
  EXPECT_THAT(test::run({.arguments = {"promtool", "test", "rules",
                                       "observability/tests/alerts_test.yml"}}),
              HasSubstr("SUCCESS"));
}

TEST(Operations, PrometheusCountsWhatWasDoneAndFillsTheDashboard) {
  auto config = test::target("postgres").login().as<Config>();
  config.maximum_pool_size = 3;
  config.validation_timeout = 20s;  // So that a loaded machine drops no connection.
  config.on_log = [](LogLevel, std::string_view) {};
  Pool pool(config);
  Server server(":0");
  server.watch(pool);
  const Prometheus prometheus(server.port());
  ASSERT_TRUE(eventually([&] { return prometheus.value_of("up") == "1"; }, 40s));

  const auto load = [&] {
    for (int round = 0; round < 100; ++round) {
      pool.transaction([&] { pool.execute("SELECT generate_series(1, 2)"); });
    }
  };
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread(load);
  threads.clear();
  EXPECT_THROW(pool.execute("SELECT 1 / 0"), SqlError);
  pool.acquire().execute("BEGIN");
  pool.acquire().execute("SET application_name = 'changed'");
  pool.acquire().discard();
  const std::array all{pool.acquire(), pool.acquire(), pool.acquire()};
  EXPECT_THROW((void)pool.acquire(1ms), TimeoutError);

  const std::map<std::string, std::string> counts{
      {"lumapool_borrows_total", "407"},
      {"lumapool_wait_seconds_count", "407"},
      {"lumapool_hold_seconds_count", "404"},
      {"lumapool_timeouts_total", "1"},
      {"lumapool_connections{state='active'}", "3"},
      {"lumapool_connections_opened_total", "4"},
      {"lumapool_connect_seconds_count", "4"},
      {"lumapool_connections_closed_total{reason='discarded'}", "1"},
      {"lumapool_leftover_rollbacks_total", "1"},
      {"lumapool_statement_seconds_count", "403"},
      {"lumapool_statement_errors_total", "1"},
      {"lumapool_statement_rows_total", "800"},
      {"lumapool_statement_cache_hits_total + lumapool_statement_cache_misses_total", "401"},
      {"lumapool_transactions_total{outcome='commit'}", "400"},
      {"lumapool_transactions_total{outcome='rollback'}", "1"},
      {"lumapool_resets_total", "1"},
      {"lumapool_sql_seconds_count and on (sql_id) lumapool_sql_info{sql=~'.*series.*'}", "400"},
  };
  ASSERT_TRUE(eventually([&] { return prometheus.value_of("lumapool_timeouts_total") == "1"; }));
  for (const auto& [query, count] : counts) EXPECT_EQ(prometheus.value_of(query), count) << query;

  const Json dashboard = Json::parse(test::read_file("observability/grafana/dashboard.json"));
  ASSERT_FALSE(dashboard.at("panels").empty());
  for (const Json& panel : dashboard.at("panels")) {
    for (const Json& target : panel.at("targets")) {
      const std::string query =
          replaced(replaced(target.at("expr"), "$pool", ".*"), "$__rate_interval", "5m");
      // The comparison drops NaN.
      EXPECT_TRUE(eventually([&] { return !prometheus.value_of(query + " >= 0").empty(); }))
          << query;
    }
  }
}

// The document once its scripts have run.
std::string in_browser(int port, const std::string& path) {
  const test::TempDirectory home;
  return test::run(
      {.arguments = {"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                     "--disable-background-networking", "--no-proxy-server",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     "--user-data-dir=" + home.file("profile"), "--enable-logging=stderr",
                     "--virtual-time-budget=2500", "--dump-dom", test::local_url(port, path)},
       .environment = {"HOME=" + home.path().string(), "TMPDIR=" + home.path().string()}});
}

TEST(StatusPage, NamesTheStatementThatExhaustsAPoolAndKeepsTextAsText) {
  Pool pool({.url = "sqlite::memory:", .pool_name = "<i>shop</i>", .maximum_pool_size = 1});
  Server server(":0");
  server.watch(pool);
  EXPECT_THROW(pool.execute("SELECT * FROM \"<u>gone</u>\""), SqlError);
  Lease lease = pool.acquire();
  const Rows running = lease.query("SELECT 'hush' AS \"<s>stuck</s>\"");
  pool.acquire_async([](const Lease&, const std::exception_ptr&) {});

  EXPECT_THAT(in_browser(server.port(), "/"),
              AllOf(HasSubstr("The pool is exhausted."),
                    HasSubstr("1 of 1 connections: <code>SELECT ? AS \"&lt;s&gt;stuck"),
                    HasSubstr(">&lt;i&gt;shop"), HasSubstr("&lt;u&gt;gone"),
                    HasSubstr(">operations_test.cc:"), ContainsRegex("<polyline[^>]*[0-9] 60,"),
                    Not(ContainsRegex("<[sui]>|hush|:CONSOLE"))));
}

TEST(StatusPage, ShowsTheChosenPoolInTheChosenOrder) {
  Pool other({.url = "sqlite::memory:"});
  Pool pool({.url = "sqlite::memory:", .pool_name = "shop"});
  Server server(":0");
  server.watch(other);
  server.watch(pool);
  for (int call = 0; call < 3; ++call) pool.execute("SELECT 1 AS often");
  pool.execute("VALUES (1), (2), (3), (4)");

  EXPECT_THAT(in_browser(server.port(), "/#pool=shop&sort=calls"),
              AllOf(HasSubstr("All is well."), ContainsRegex("often.*VALUES"),
                    HasSubstr("href=\"#pool=shop&amp;sort=rows\"")));
  EXPECT_THAT(in_browser(server.port(), "/#pool=shop&sort=rows"), ContainsRegex("VALUES.*often"));
}

}  // namespace
}  // namespace lumapool::metrics
