// live_changes_test.cc: passwords, files, callbacks and suspension, on a running pool.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <lumapool/data_sources.h>
#include <lumapool/monitor.h>
#include <lumapool/sqlite.h>

#include <atomic>
#include <future>
#include <thread>

#include "tests/support/eventually.h"
#include "tests/support/target.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

// Its own file, replaced in one step, as a deployment would.
class LiveFile {
 public:
  explicit LiveFile(std::string_view text) { write(text); }
  void write(std::string_view text) const {
    write_file(folder_.file("next"), text);
    std::filesystem::rename(folder_.file("next"), path());
  }
  [[nodiscard]] std::string path() const { return folder_.file("live"); }

 private:
  TempDirectory folder_;
};

std::string pool_table(const Login& login, std::string_view more = "") {
  return fmt::format("[pools.orders]\nurl = '{}'\nusername = '{}'\npassword = \"{}\"\n{}\n",
                     login.url, login.username, login.password, more);
}

class LiveChanges : public testing::TestWithParam<Target> {
 protected:
  // A pool for a new account, whose connections keep being renewed.
  Config renewing() {
    static int accounts = 0;
    Config renewed{.url = config.url, .username = fmt::format("rotated_{}", ++accounts)};
    renewed.minimum_idle = renewed.maximum_pool_size = 2;
    renewed.max_lifetime = 300ms;
    server.admin(fmt::format("{} {} {} 'first-secret'",
                             is_postgres ? "CREATE USER" : "GRANT SELECT ON *.* TO",
                             renewed.username, is_postgres ? "PASSWORD" : "IDENTIFIED BY"));
    return renewed;
  }

  void change_password(const Config& account) {
    server.admin(fmt::format("ALTER USER {} {} 'second-secret'", account.username,
                             is_postgres ? "PASSWORD" : "IDENTIFIED BY"));
  }

  // With no borrower to prompt it, and then for one.
  static void expect_refill(Pool& pool) {
    const std::uint64_t opened = pool.stats().opened;
    EXPECT_TRUE(eventually([&] { return pool.stats().opened >= opened + 4; }));
    EXPECT_EQ(pool.query_value<int>("SELECT 1"), 1);
  }

  Server& server = GetParam().shared_server();
  Config config = GetParam().login().as<Config>();
  bool is_postgres = GetParam().backend == Backend::postgres;
};

TEST_P(LiveChanges, CallbackRotatesThePasswordAndRefusalsMeanwhileAreReportedNotHammered) {
  const auto rotated = std::make_shared<std::atomic<bool>>(false);
  Config account = renewing();
  account.credentials = [rotated] {
    return Credentials{.password = *rotated ? "second-secret" : "first-secret"};
  };
  Pool pool(account);
  const Monitor monitor(pool);
  const auto start = std::chrono::steady_clock::now();
  change_password(account);
  std::string error;
  ASSERT_TRUE(eventually([&] { return !(error = monitor.snapshot()->connect_error).empty(); }));
  EXPECT_THAT(error, HasSubstr(account.username));
  EXPECT_THAT(error, Not(HasSubstr("secret")));
  ASSERT_TRUE(eventually([&] { return pool.stats().total == 0; }));

  *rotated = true;
  expect_refill(pool);
  EXPECT_LE(monitor.snapshot()->counters.connect_failures,
            3 + ((std::chrono::steady_clock::now() - start) / 500ms));
}

TEST_P(LiveChanges, PasswordFileIsReadForEachConnection) {
  const LiveFile file("first-secret\n");
  Config account = renewing();
  account.password_file = file.path();
  Pool pool(account);
  change_password(account);
  file.write("second-secret\r\n");
  expect_refill(pool);
}

TEST_P(LiveChanges, ReloadUnderLoadFailsNoBorrower) {
  const Login login = GetParam().login();
  const LiveFile file(pool_table(login, "maximum_pool_size = 4"));
  DataSources sources(file.path());
  Pool& pool = sources.get("orders");
  std::atomic<int> served = 0;
  std::vector<std::jthread> borrowers(6);
  for (std::jthread& borrower : borrowers) {
    borrower = std::jthread([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++served) {
        EXPECT_NO_THROW(pool.transaction([&] { pool.execute("SELECT 1"); }));
      }
    });
  }
  const auto reload = [&](const std::string& text) {
    EXPECT_TRUE(eventually([&, before = served.load()] { return served > before + 20; }));
    file.write(text);
    sources.reload();
  };

  reload(pool_table(login, "maximum_pool_size = 1\nconnection_timeout = '45s'"));
  EXPECT_TRUE(eventually([&] { return pool.stats().total == 1; }));
  EXPECT_THROW(reload(pool_table(login, "maximum_pool_sise = 3")), ConfigError);
  EXPECT_THROW(reload(pool_table({login.url, login.username, "stale"})), LoginError);
  EXPECT_EQ(pool.config().connection_timeout, 45s);

  reload(pool_table(login, "maximum_pool_size = 3\ntransaction_isolation = 'serializable'"));
  EXPECT_THAT(pool.query_value<std::string>(is_postgres ? "SHOW transaction_isolation"
                                                        : "SELECT lower(@@tx_isolation)"),
              "serializable");
  EXPECT_TRUE(eventually([&] { return pool.stats().total == 3; }));
}

TEST_P(LiveChanges, SoftEvictionSparesTheBorrowedAndCallbacksSeeEachConnection) {
  const std::string table = "visits_" + GetParam().name;
  server.admin("CREATE TABLE " + table + " (what varchar(9))");
  const auto note = [table](const char* what) {
    return [=](Lease& lease) { lease.execute("INSERT INTO " + table + " VALUES (?)", what); };
  };
  const auto count = [&](const std::string& what) {
    return server.admin("SELECT count(*) FROM " + table + " WHERE what = '" + what + "'");
  };
  config.minimum_idle = 0;
  config.validation_timeout = 10s;
  config.after_connect = note("hello");
  config.before_close = note("goodbye");
  Pool pool(config);
  Lease held = pool.acquire();
  pool.acquire().release();

  pool.soft_evict();
  EXPECT_TRUE(eventually([&] { return count("goodbye") == "1"; }));
  EXPECT_EQ(held.query_value<int>("SELECT 1"), 1);
  held.release();
  EXPECT_TRUE(eventually([&] { return count("goodbye") == "2"; }));
  EXPECT_EQ(count("hello"), "2");
}

TEST_P(LiveChanges, SuspendingWaitsForNoWaiterWhileTheServerIsDown) {
  config.connection_timeout = 2min;
  Pool pool(config);
  server.stop();
  std::this_thread::sleep_for(600ms);  // Until no idle connection is lent on trust.
  std::vector<std::future<int>> waiters(5);
  for (std::future<int>& waiter : waiters) {
    waiter = std::async(std::launch::async, [&] { return pool.query_value<int>("SELECT 7"); });
  }
  EXPECT_TRUE(eventually([&] { return pool.stats().waiting == 5; }));
  pool.suspend();
  server.start();
  EXPECT_THAT([&] { pool.acquire(300ms).release(); },
              testing::ThrowsMessage<TimeoutError>(HasSubstr("suspended")));
  EXPECT_EQ(pool.stats().waiting, 5);
  pool.resume();
  for (std::future<int>& waiter : waiters) EXPECT_EQ(waiter.get(), 7);
}

INSTANTIATE_TEST_SUITE_P(, LiveChanges, testing::ValuesIn(targets(&Target::has_server)),
                         testing::PrintToStringParamName());

TEST(DataSource, GoesFromSqliteToPostgresByItsFileAlone) {
  const LiveFile file("[pools.orders]\nurl = 'sqlite::memory:'\n");
  DataSources sources(file.path());
  Pool& orders = sources.get("orders");
  const auto application = [&] {
    orders.execute("CREATE TABLE swapped (id int, name text)");
    orders.transaction([&] { orders.execute("INSERT INTO swapped VALUES (?, ?)", 1, "Zoë"); });
    return orders.query_value<std::string>("SELECT name FROM swapped WHERE id = ?", 1);
  };
  EXPECT_EQ(application(), "Zoë");
  file.write(pool_table(target("postgres").login()));
  sources.reload();
  EXPECT_EQ(application(), "Zoë");
  EXPECT_EQ(shared_postgres().admin("SELECT id FROM swapped"), "1");
}

void twice(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  sqlite3_result_int(call, 2 * sqlite3_value_int(*arguments));
}

TEST(AfterConnect, InstallsAnSqliteFunctionOnEveryConnectionForGood) {
  auto config = target("sqlite").login().as<Config>();
  config.maximum_pool_size = 2;
  config.after_connect = [](Lease& lease) {
    sqlite3_create_function(sqlite::handle(lease), "twice", 1, SQLITE_UTF8, nullptr, twice, nullptr,
                            nullptr);
  };
  Pool pool(config);
  const auto use_both = [&] {
    std::array leases{pool.acquire(), pool.acquire()};
    for (Lease& lease : leases) EXPECT_EQ(lease.query_value<int>("SELECT twice(21)"), 42);
  };
  use_both();
  use_both();
  EXPECT_EQ(pool.stats().opened, 2);
  pool.soft_evict();
  use_both();
}

}  // namespace
}  // namespace lumapool::test
