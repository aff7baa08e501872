// data_sources_test.cc: the TOML file, and pools that follow it.
#include <cstdlib>
#include <future>

#include "tests/support/eventually.h"
#include "tests/support/files.h"
#include "tests/unit/fixture.h"

namespace lumapool::test {
namespace {

class File : public WithFakeServer {
 protected:
  void save(const std::string& text) { write_file(path, text); }
  // `lines` start on line 3.
  Config read(const std::string& lines) {
    save("[pools.orders]\nurl = 'fake:0'\n" + lines);
    return DataSources(path).config("orders");
  }
  std::string mistake(const std::string& lines) {
    try {
      read(lines);
    } catch (const ConfigError& error) {
      const std::string message = error.what();
      return message.starts_with(path) ? message.substr(path.size()) : message;
    }
    return "no error";
  }
  static void set_variable(const char* name, const char* value) {
    setenv(name, value, 1);  // NOLINT(concurrency-mt-unsafe)
  }

  TempDirectory folder;
  std::string path = folder.file("lumapool.toml");
};

// Users keep files like this one: it must go on meaning the same.
TEST_F(File, OfTheFirstReleaseIsReadWhole) {
  set_variable("ORDERS_PASSWORD", "p@ss;${X}");
  const DataSources sources("tests/unit/first_release.toml");
  EXPECT_THAT(sources.names(), testing::ElementsAre("orders", "reports"));

  const Config orders = sources.config("orders");
  EXPECT_EQ(orders.pool_name, "orders");
  EXPECT_EQ(orders.password, "p@ss;${X}");
  EXPECT_EQ(orders.password_file, "");
  EXPECT_EQ(orders.maximum_pool_size, 20);
  EXPECT_EQ(orders.connection_timeout, 5s);
  EXPECT_EQ(orders.max_lifetime, 90min);
  EXPECT_EQ(orders.server_role, ServerRole::primary);
  EXPECT_THAT(orders.failover_urls, testing::ElementsAre("postgresql://standby.example/shop"));

  const Config reports = sources.config("reports");
  EXPECT_EQ(reports.url, "postgresql://db.example/reports");
  EXPECT_THAT(reports.password_file, testing::EndsWith("/tests/unit/secrets/db"));
  EXPECT_EQ(reports.maximum_pool_size, 4);
  EXPECT_EQ(reports.idle_timeout, 1min);
  EXPECT_EQ(reports.connection_timeout, 5s);
  EXPECT_EQ(reports.transaction_isolation, Isolation::repeatable_read);
  EXPECT_TRUE(reports.read_only);
}

TEST_F(File, AsWindowsSavesItMeansTheSame) {
  save(
      "\xEF\xBB\xBF# Café\r\n[pools.\"café\"]\r\nurl = 'fake:0'\r\npassword = 'pä\\\"#$ ${ x}'\r\n"
      "connection_init_sql = '''\r\nSET a = 1;\r\nSET b = 2'''");
  const Config settings = DataSources(path).config("café");
  EXPECT_EQ(settings.password, "pä\\\"#$ ${ x}");
  EXPECT_EQ(settings.connection_init_sql, "SET a = 1;\nSET b = 2");
}

TEST_F(File, DurationsHaveUnitsOrAreMilliseconds) {
  for (const char* text :
       {"90000", "90_000", "'90000'", "'90s'", "'90 S'", "'1.5m'", "'1.5min'", "'0.025h'"}) {
    EXPECT_EQ(read(std::string("idle_timeout = ") + text).idle_timeout, 90s) << text;
  }
  for (const char* text :
       {"1.5", "'0.5ms'", "'1,5s'", "'1h30m'", "'soon'", "'1e99'", "true", "nan", "[1]"}) {
    EXPECT_THAT(mistake(std::string("idle_timeout = ") + text), HasSubstr("such as \"500ms\""))
        << text;
  }
}

TEST_F(File, VariablesFillAnyTypeAndAnUnsetOneIsAnError) {
  set_variable("SIZE", "7");
  set_variable("AWKWARD", "a@b");
  EXPECT_EQ(read("maximum_pool_size = '${SIZE}'").maximum_pool_size, 7);
  EXPECT_EQ(read("schema = '${SIZE}$${SIZE}${UNSET:-x}${1}$'").schema, "7${SIZE}x${1}$");
  EXPECT_EQ(mistake("password = '${UNSET}'"), ":3: the environment variable UNSET is not set");
  EXPECT_THAT(mistake("failover_urls = ['fake://app:${AWKWARD}@db.example']"),
              AllOf(HasSubstr("password = \"${AWKWARD}\""), Not(HasSubstr("a@b"))));
}

TEST_F(File, MistakeGivesTheLineAndWhatWasMeant) {
  EXPECT_EQ(mistake("\nmax_pool_size = 5"),
            ":4: there is no setting max_pool_size; the nearest is maximum_pool_size");
  EXPECT_THAT(mistake("user = 'app'"), HasSubstr("the nearest is username"));
  EXPECT_THAT(mistake("min_idle = 1"), HasSubstr("the nearest is minimum_idle"));
  EXPECT_THAT(mistake("autoCommit = false"), HasSubstr("always lent in autocommit"));
  EXPECT_EQ(mistake("maximum_pool_size = 0"),
            ":3: maximum_pool_size is 0, but must be 1 to 1000000");
  EXPECT_THAT(mistake("maximum_pool_size = 4294967297"), HasSubstr("is 4294967297, but"));
  EXPECT_THAT(mistake("maximum_pool_size = 2.5"), HasSubstr("is 2.5, but"));
  EXPECT_EQ(mistake("lazy = 'yes'"), ":3: lazy is yes, but must be true or false");
  EXPECT_THAT(mistake("server_role = 'master'"),
              HasSubstr("one of automatic, any, primary, replica"));
  EXPECT_THAT(mistake("read_only = true\nreadOnly = false"), HasSubstr("is the same setting as"));
  EXPECT_THAT(mistake("minimum_idle = 11"),
              testing::StartsWith(":1: in [pools.orders], minimum_idle is 11"));
  EXPECT_THAT(mistake("[pools.other]"), testing::StartsWith(":3: in [pools.other], url is empty"));
  EXPECT_EQ(mistake("[pool.other]"), ":3: there is no table [pool]; the nearest is [pools]");
  EXPECT_THAT(mistake("idle_timeout = 30s"),
              AllOf(testing::StartsWith(":3: "), HasSubstr("durations in quotes")));
  EXPECT_EQ(mistake("host = 'db'"), ":3: there is no setting host: name the host in the url");
  EXPECT_THAT(mistake("lazy = true\rpassword = 'a'\r"), HasSubstr(":3: a line ends in CR alone"));
  EXPECT_THAT(mistake("password: 'a'"), HasSubstr("expected '='"));
  read("");
  EXPECT_THAT([&] { DataSources(path).get("order"); },
              ThrowsMessage<ConfigError>(HasSubstr("the nearest is orders")));
}

TEST_F(File, MistakeShowsNoPartOfAPassword) {
  for (const char* line :
       {"password = tzqx", "password = 7799", "password = \"a\\zqx\"", "password = 'a'zqx'",
        "password = 77997799779977997799779977997799", "password = fzqx"}) {
    EXPECT_THAT(mistake(line),
                AllOf(testing::StartsWith(":3: "), Not(HasSubstr("z")), Not(HasSubstr("7799"))));
  }
}

TEST_F(File, PastItsLimitsIsRefused) {
  EXPECT_THAT(mistake(std::string(std::size_t{1024} * 1024, '#')), HasSubstr("larger than 1 MiB"));
  std::string deep;
  for (int level = 0; level < 100'000; ++level) deep += "a.";
  EXPECT_THAT(mistake(deep + "a = 1"), HasSubstr("dots at most"));
  EXPECT_THAT([&] { DataSources(folder.file("absent")); },
              ThrowsMessage<ConfigError>(HasSubstr("No such file")));
}

TEST_F(File, PoolOpensOnFirstUseOnceAndAFrozenOneHoldsUpNoOther) {
  save("[pools.a]\nurl = '" + server.url() + "'\n[pools.b]\nurl = '" + standby.url() + "'");
  DataSources sources(path,
                      [](std::string_view name, Config& settings) { settings.schema = name; });
  EXPECT_EQ(server.state().attempts, 0);
  server.set(&State::frozen, true);
  auto first = std::async(std::launch::async, [&] { return &sources.get("a"); });
  auto second = std::async(std::launch::async, [&] { return &sources.get("a"); });
  standby.set(&State::down, true);
  EXPECT_THROW(sources.get("b"), ConnectionError);
  standby.set(&State::down, false);
  EXPECT_EQ(sources.get("b").config().schema, "b");
  server.set(&State::frozen, false);
  EXPECT_EQ(first.get(), second.get());
}

TEST_F(File, ReloadChangesAllOrNothingAndNoBorrowerFails) {
  const auto version = [&](const std::string& url, int size) {
    save("[defaults]\nmaximum_pool_size = " + std::to_string(size) + "\n[pools.a]\nurl = '" +
         server.url() + "'\n[pools.b]\nurl = '" + url + "'");
  };
  version(server.url(), 2);
  DataSources sources(path);
  Pool& a = sources.get("a");
  Pool& b = sources.get("b");
  const std::jthread borrower([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_NO_THROW(b.execute("SELECT 2"));
  });

  version("nowhere:", 3);
  EXPECT_THROW(sources.reload(), ConfigError);
  version(standby.url(), 3);
  standby.set(&State::down, true);
  EXPECT_THROW(sources.reload(), ConnectionError);
  EXPECT_EQ(a.config().maximum_pool_size, 2);
  EXPECT_EQ(sources.config("b").url, server.url());

  standby.set(&State::down, false);
  sources.reload();
  EXPECT_EQ(a.config().maximum_pool_size, 3);
  EXPECT_EQ(a.stats().closed, 0);
  EXPECT_TRUE(eventually([&] { return standby.count("SELECT 2") > 0; }));

  EXPECT_EQ(&sources.get("a"), &a);
  save("[pools.c]\nurl = '" + server.url() + "'");
  sources.reload();
  EXPECT_THROW(sources.get("a"), ConfigError);
  EXPECT_NO_THROW(a.execute("SELECT 2"));
}

}  // namespace
}  // namespace lumapool::test
