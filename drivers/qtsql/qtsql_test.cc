// qtsql_test.cc: what is particular to the qtsql plugin: threads, URLs, and Qt's own limits.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <lumapool/driver.h>
#include <lumapool/lumapool.h>

#include <QRunnable>
#include <QThreadPool>
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "tests/support/eventually.h"
#include "tests/support/odbc_files.h"
#include "tests/support/proxy.h"
#include "tests/support/target.h"

namespace lumapool {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Qtsql : public testing::Test {
 protected:
  void SetUp() override {
    warnings = 0;
    previous_ =
        qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& text) {
          ++warnings;
          std::cerr << text.toStdString() << '\n';
        });
  }
  void TearDown() override {
    qInstallMessageHandler(previous_);
    EXPECT_EQ(warnings, 0);
  }

  static Config on(const std::string& route) { return test::target(route).login().as<Config>(); }
  [[nodiscard]] Config on_file() const { return {.url = "qt+sqlite:" + files_.file("test.db")}; }

  static inline std::atomic<int> warnings;

 private:
  QtMessageHandler previous_ = nullptr;
  test::TempDirectory files_;
};

TEST_F(Qtsql, ConnectionsMoveBetweenThreadsOfEveryKind) {
  Config config = on_file();
  config.maximum_pool_size = 2;
  config.connection_init_sql = "PRAGMA synchronous = OFF";
  Pool pool(config);
  pool.execute("CREATE TABLE item (n INTEGER)");
  const auto insert = [&] {
    for (int n = 0; n < 100; ++n) pool.execute("INSERT INTO item VALUES (?)", n);
  };
  {
    QThreadPool qt_threads;
    std::vector<std::jthread> threads;
    for (int pair = 0; pair < 4; ++pair) {
      qt_threads.start(insert);
      threads.emplace_back(insert);
    }
  }
  EXPECT_EQ(pool.query_value<int>("SELECT count(*) FROM item"), 800);
  EXPECT_LE(pool.stats().opened, 2U);
}

TEST_F(Qtsql, AConnectionIsClosedByAnotherThreadThanUsedIt) {
  Config config = on("qtsql_postgres");
  config.max_lifetime = 100ms;
  Pool pool(config);
  const auto query = [&] { EXPECT_EQ(pool.query_value<int>("SELECT ?", 1), 1); };
  std::jthread(query).join();
  ASSERT_TRUE(test::eventually([&] { return pool.stats().closed > 0; }));
  std::jthread(query).join();
  pool.close();
  EXPECT_TRUE(test::eventually([] { return test::shared_postgres().connection_count() == 0; }));
}

TEST_F(Qtsql, AFrozenConnectBlocksNoOther) {
  for (const test::Target& route :
       {test::target("qtsql_postgres"), test::target("qtsql_mariadb")}) {
    test::Proxy proxy(route.shared_server().port());
    proxy.freeze();
    auto stuck =
        std::async(std::launch::async, [&] { Pool(route.login(proxy.port()).as<Config>()); });
    ASSERT_TRUE(test::eventually([&] { return proxy.accepted_connections() > 0; }));
    EXPECT_EQ(Pool(on(route.name)).query_value<int>("SELECT 1"), 1);
    EXPECT_EQ(stuck.wait_for(0s), std::future_status::timeout);
    proxy.thaw();
    stuck.get();
  }
}

TEST_F(Qtsql, AMissingDriverIsNamedBesideThosePresent) {
  EXPECT_THAT([] { Pool({.url = "qt+nosuch://127.0.0.1/shop"}); },
              ThrowsMessage<ConfigError>(AllOf(HasSubstr("QNOSUCH"), HasSubstr("QSQLITE"))));
}

TEST_F(Qtsql, TheInventoryListsQtsDrivers) {
  void* plugin = dlopen("lumapool/drivers/qtsql.so", RTLD_NOW);
  ASSERT_NE(plugin, nullptr);
  const auto entry =
      reinterpret_cast<decltype(&lumapool_driver_entry)>(dlsym(plugin, "lumapool_driver_entry"));
  std::vector<std::string> found;
  entry()->inventory(
      [](void* list, const char*, const char* name, const char* scheme) {
        static_cast<decltype(found)*>(list)->push_back(std::string(name) + " " + scheme);
      },
      &found);
  EXPECT_THAT(found, testing::IsSupersetOf({"QPSQL qt+psql:", "QSQLITE qt+sqlite:"}));
}

TEST_F(Qtsql, OptionsInTheUrlReachQtsDriver) {
  Config postgres = on("qtsql_postgres");
  postgres.url += "?application_name=it's%20a%20shop";
  EXPECT_EQ(Pool(postgres).query_value<std::string>("SHOW application_name"), "it's a shop");

  Config sqlite = on_file();
  sqlite.url += "?QSQLITE_ENABLE_REGEXP&QSQLITE_BUSY_TIMEOUT=123";
  Pool pool(sqlite);
  EXPECT_EQ(pool.query_value<int>("SELECT 'abc' REGEXP 'b.$'"), 1);
  EXPECT_EQ(pool.query_value<int>("PRAGMA busy_timeout"), 123);
}

TEST_F(Qtsql, OptionsThatQtWouldDropOrSplitAreRefused) {
  for (const auto& [option, complaint] :
       {std::pair("ssl-mode=REQUIRED", "ssl-mode"), std::pair("SSL_CA=a%3Bb", "semicolon"),
        std::pair("MYSQL_OPT_RECONNECT=1", "transactions")}) {
    Config config = on("qtsql_mariadb");
    config.url += std::string("?") + option;
    EXPECT_THAT([&] { Pool{config}; }, ThrowsMessage<ConfigError>(HasSubstr(complaint)));
  }
}

TEST_F(Qtsql, EverySpellingOfACheckOfTheHostsNameIsRefused) {
  for (const char* option :
       {"MYSQL_OPT_SSL_VERIFY_SERVER_CERT=", "MYSQL_OPT_SSL_MODE=SSL_MODE_VERIFY_IDENTITY",
        "CLIENT_SSL_VERIFY_SERVER_CERT=1", "SSL_VERIFY_SERVER_CERT=TRUE",
        "SSL_MODE=VERIFY_IDENTITY", "ssl-mode=verify_identity",
        "MYSQL_OPT_SSL_MODE%20=VERIFY_IDENTITY"}) {
    Config config = on("qtsql_mariadb");
    config.url += std::string("?") + option;
    EXPECT_THAT([&] { Pool{config}; }, ThrowsMessage<ConfigError>(HasSubstr("mariadb:// URL")))
        << option;
  }
}

TEST_F(Qtsql, BothOfQtsNamesForACaRequireTls) {
  for (const char* option : {"?SSL_CA=ca.pem", "?MYSQL_OPT_SSL_CA=ca.pem"}) {
    Config config = on("qtsql_mariadb");
    config.url += option;
    EXPECT_THROW(Pool{config}, ConnectionError) << option;
  }
}

TEST_F(Qtsql, MemoryIsOneDatabaseForEachPoolAndOutlivesItsConnections) {
  for (const char* url : {"qt+sqlite::memory:", "qt+sqlite:file:shop?mode=memory"}) {
    Pool pool({.url = url});
    Lease writer = pool.acquire();
    writer.execute("CREATE TABLE item AS SELECT 7 AS n");
    EXPECT_EQ(pool.query_value<int>("SELECT n FROM item"), 7);
    writer.release();
    pool.soft_evict();
    EXPECT_EQ(pool.query_value<int>("SELECT n FROM item"), 7);
    EXPECT_THROW(Pool({.url = url}).execute("SELECT n FROM item"), SyntaxError);
  }
}

TEST_F(Qtsql, AStarFollowsColumnsThatAnotherConnectionAdds) {
  Pool pool(on_file());
  Lease reader = pool.acquire();
  reader.execute("CREATE TABLE item AS SELECT 0 AS c0");
  for (std::size_t added = 1; added < 20; ++added) {
    pool.execute("ALTER TABLE item ADD COLUMN c" + std::to_string(added) + " DEFAULT 7");
    for (const Row& row : reader.query("SELECT * FROM item")) EXPECT_EQ(row.get<int>(added), 7);
  }
}

TEST_F(Qtsql, AStarWaitsForOneBusyTimeout) {
  Config config = on_file();
  config.url += "?QSQLITE_BUSY_TIMEOUT=1000";
  Pool pool(config);
  Lease reader = pool.acquire();
  Lease writer = pool.acquire();
  reader.execute("CREATE TABLE item AS SELECT 0 AS n");
  writer.execute("BEGIN EXCLUSIVE");
  auto read = std::async(std::launch::async, [&] { reader.execute("SELECT * FROM item"); });
  read.wait_for(1900ms);
  writer.execute("COMMIT");
  EXPECT_THAT([&] { read.get(); }, ThrowsMessage<DatabaseError>(HasSubstr("locked")));
}

TEST_F(Qtsql, WhatQsqliteWouldChangeIsRefused) {
  Pool pool(on_file());
  pool.execute("CREATE TABLE item (number NUMERIC, words TEXT)");
  const Decimal precise("1234567890.0123456789");
  EXPECT_THROW(pool.execute("INSERT INTO item (number) VALUES (?)", precise), ConversionError);
  EXPECT_THROW(pool.execute("INSERT INTO item (words) VALUES (?)", "\xff"), ConversionError);
  EXPECT_THROW(pool.execute("INSERT INTO item (words) VALUES (?)", "\uffff"), ConversionError);
  pool.execute("INSERT INTO item (number, words) VALUES (1.5, ?)", precise);
  EXPECT_EQ(pool.query_value<Decimal>("SELECT words FROM item"), precise);
}

TEST_F(Qtsql, AQueryWhoseFirstValueWasRefusedStillHasItsColumns) {
  Pool pool(on_file());
  Lease lease = pool.acquire();
  EXPECT_THROW(lease.execute("SELECT ?", "\xff"), ConversionError);
  EXPECT_EQ(lease.query_value<std::string>("SELECT ?", "fine"), "fine");
}

TEST_F(Qtsql, QmysqlStatementsArePreparedOnceAndBatchesGoInBulk) {
  Pool pool(on("qtsql_mariadb"));
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMPORARY TABLE item (n INTEGER)");
  using Counts = std::map<std::string, int>;
  const auto server_counts = [&] {
    Counts counts;
    for (const Row& row : lease.query("SHOW SESSION STATUS WHERE variable_name REGEXP '^Com_'")) {
      counts[row.get<std::string>(0)] = row.get<int>(1);
    }
    return counts;
  };
  const Counts before = server_counts();
  for (int n = 0; n < 20; ++n) lease.execute("INSERT INTO item VALUES (?)", n);
  EXPECT_EQ(lease.execute_batch("INSERT INTO item VALUES (?)", std::vector(1000, 7)), 1000);
  const Counts after = server_counts();
  for (const auto& [name, growth] :
       Counts{{"Com_stmt_prepare", 1}, {"Com_stmt_execute", 21}, {"Com_prepare_sql", 0}}) {
    EXPECT_EQ(after.at(name) - before.at(name), growth) << name;
  }
}

TEST_F(Qtsql, QmysqlResultsStreamAndMayBeAbandoned) {
  Pool pool(on("qtsql_mariadb"));
  const char* large = "SELECT seq, repeat(1, 1000) FROM seq_1_to_100000";
  const char* count_running = "SELECT count(*) FROM information_schema.processlist WHERE info = ?";
  Lease binary = pool.acquire();
  Rows binary_rows = binary.query(large);
  EXPECT_EQ(binary_rows.begin()->get<int>(0), 1);
  EXPECT_EQ(pool.query_value<int>(count_running, large), 1);
  binary.discard();

  Lease text = pool.acquire();
  Rows text_rows = text.query("SHOW VARIABLES");
  EXPECT_NE(text_rows.begin()->get<std::string>(0), "");
  text.discard();
  pool.close();
  EXPECT_TRUE(test::eventually([] { return test::shared_mariadb().connection_count() == 0; }));
}

class QtOdbc : public Qtsql, public testing::WithParamInterface<test::Target> {
 protected:
  static Config config() { return GetParam().dsn_login().as<Config>(); }
};

TEST_P(QtOdbc, ADsnTakesTheKeywordsThatKeepValuesExact) {
  EXPECT_EQ(Pool(config()).query_value<std::string>("SELECT ?", "a\nb 😀"), "a\nb 😀");
  Config unknown = config();
  unknown.url += "_misspelt";
  EXPECT_THAT([&] { Pool{unknown}; }, ThrowsMessage<ConfigError>(HasSubstr("The DSNs are")));
}

TEST_P(QtOdbc, MoreParametersThanOdbcCanCountAreRefused) {
  std::string sql = "SELECT 1 WHERE 7 IN (:n";
  for (int count = 1; count < 32'768; ++count) sql += ", :n";
  EXPECT_THAT([&] { Pool(config()).execute(sql + ")", arg("n", 7)); },
              ThrowsMessage<UsageError>(HasSubstr("32767")));
}

INSTANTIATE_TEST_SUITE_P(, QtOdbc, testing::ValuesIn(test::qodbc_targets()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lumapool
