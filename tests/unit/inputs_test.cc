// inputs_test.cc: settings, secrets, plugin files, and the text of numbers and times.
#include <algorithm>
#include <fstream>
#include <random>

#include "core/bag/fast_list.h"
#include "core/config/credentials.h"
#include "core/config/secrets.h"
#include "core/config/settings.h"
#include "core/plugin/loader.h"
#include "core/sql/temporal.h"
#include "tests/unit/fixture.h"

namespace lumapool::test {
namespace {

using namespace detail;

template <typename Call>
std::string config_error(const Call& call) {
  try {
    call();
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "no error";
}

std::string refusal(Config config) {
  if (config.url.empty()) config.url = "fake:0";
  return config_error([&] { const Pool pool(config); });
}

std::string scratch_file(const std::string& name, const std::string& content) {
  std::string path = testing::TempDir() + name;
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

TEST(Settings, BadValueNamesTheSettingTheValueAndWhatIsAllowed) {
  EXPECT_EQ(refusal({.maximum_pool_size = 0}), "maximum_pool_size is 0, but must be 1 to 1000000");
  EXPECT_EQ(refusal({.connection_timeout = 0s}),
            "connection_timeout is 0, but must be 1ms to 100 years");
  EXPECT_EQ(refusal({.idle_timeout = -5min}), "idle_timeout is -5min, but must be 0 to 100 years");
  EXPECT_EQ(refusal({.minimum_idle = 11}),
            "minimum_idle is 11, but must be 0 to maximum_pool_size (10)");
  EXPECT_EQ(refusal({.reset = static_cast<Reset>(7)}),
            "reset is 7, but must be one of when_needed, always");
  EXPECT_THAT(refusal({.max_lifetime = std::chrono::milliseconds::max()}),
              HasSubstr("max_lifetime"));
  EXPECT_THAT(refusal({.failover_urls = {""}}), HasSubstr("none empty"));
  EXPECT_EQ(refusal({.password = std::string("a\0b", 3)}),
            "password is ***, but must be text without a NUL");
  EXPECT_THAT(refusal({.password = "a", .password_file = "b"}), HasSubstr("both set"));
  EXPECT_THAT(config_error([] { const Pool pool({}); }), HasSubstr("url is empty"));
}

TEST(Settings, AreReadBackAndTheRoleFollowsTheFailoverUrls) {
  Config config = Pool({.url = "fake:0", .max_lifetime = 5ms, .lazy = true}).config();
  EXPECT_EQ(config.max_lifetime, 5ms);
  EXPECT_THAT(config.pool_name, testing::StartsWith("pool-"));
  EXPECT_EQ(wanted_role(config), ServerRole::any);
  config.failover_urls = {"fake:1"};
  EXPECT_EQ(wanted_role(config), ServerRole::primary);
}

TEST(Secrets, AreHiddenInEverySpellingOfAUrl) {
  EXPECT_EQ(hide_passwords("postgresql://app:s3@c/r@db.example:5432/shop"),
            "postgresql://app:***@db.example:5432/shop");
  EXPECT_EQ(hide_passwords("postgresql://app@db.example:5432/shop"),
            "postgresql://app@db.example:5432/shop");
  EXPECT_EQ(hide_passwords("postgres:///shop?password=a;b&sslpassword=c&x=1"),
            "postgres:///shop?password=***&sslpassword=***&x=1");
  EXPECT_EQ(hide_passwords("odbc:DSN=shop;Pwd = {a;}}b};UID=app"),
            "odbc:DSN=shop;Pwd = ***;UID=app");
  EXPECT_EQ(hide_passwords("odbc:DSN=shop;PASSWORD={never closed;x"), "odbc:DSN=shop;PASSWORD=***");
  EXPECT_EQ(hide_passwords("bad: s3c, *, other", "mysql://app:s3c@db.example", "other"),
            "bad: ***, *, ***");
}

TEST(PasswordFile, IsReadAsEditorsSaveIt) {
  for (const std::string saved :
       {" pä ss ", " pä ss \n", " pä ss \r\n\r\n", "\xEF\xBB\xBF pä ss \n", "  \n pä ss \n \t\n"}) {
    EXPECT_EQ(current_credentials({.password_file = scratch_file("password", saved)}).password,
              " pä ss ");
  }
  const auto problem = [](const std::string& path) {
    return config_error([&] { current_credentials({.password_file = path}); });
  };
  EXPECT_THAT(problem(scratch_file("password", "\n")), HasSubstr("is empty"));
  EXPECT_THAT(problem(scratch_file("password", "a\nb")), HasSubstr("one line"));
  EXPECT_THAT(problem("/dev/zero"), HasSubstr("larger than"));
  EXPECT_THAT(problem(testing::TempDir() + "absent"), HasSubstr("No such file"));
}

TEST(Loader, SaysWhereItLookedAndWhatItFound) {
  EXPECT_THAT(refusal({.url = "oracle://app:secret@db.example"}),
              AllOf(HasSubstr("oracle.so is not in tests/unit (has fake.so"),
                    HasSubstr("lumapool/drivers (no such folder)"), Not(HasSubstr("secret"))));
  EXPECT_THAT(refusal({.url = "unrelated:x"}), HasSubstr("unrelated.so is not a lumapool plugin"));
  EXPECT_THAT(refusal({.url = "future:x"}), HasSubstr("ABI version 99, but this library needs 1"));
  EXPECT_THAT(refusal({.url = "short:x"}),
              HasSubstr("table of 16 bytes lacks a required function"));
  EXPECT_THAT(config_error([] { load_plugin_file(scratch_file("text.so", "just text")); }),
              HasSubstr("text.so cannot be loaded as a plugin"));
}

TEST(Loader, TakesThePluginFromTheSchemeAndNeverAPath) {
  EXPECT_EQ(plugin_name_for("postgresql://db.example"), "postgres");
  EXPECT_EQ(plugin_name_for("mysql://db.example"), "mariadb");
  EXPECT_EQ(plugin_name_for("qt+sqlite:shop.db"), "qtsql");
  for (const char* url : {"shop.db", ":memory:", "../fake:x", "host=db.example password=a:b"}) {
    EXPECT_THAT(refusal({.url = url}), HasSubstr("url has no scheme")) << url;
  }
}

TEST(Decimals, AreMadePlainAndKeepTheirScale) {
  for (const auto& [text, plain] : std::map<std::string, std::string>{{"+01.50", "1.50"},
                                                                      {"-.5", "-0.5"},
                                                                      {"5.", "5"},
                                                                      {"1.25e3", "1250"},
                                                                      {"125E-5", "0.00125"},
                                                                      {"-0.00", "0.00"},
                                                                      {"0e5", "0"}}) {
    EXPECT_EQ(Decimal(text).str(), plain);
  }
  for (const char* text : {"", ".", "1,5", "1e", "NaN", "1.2.3", "--1", "1e999999999", " 1"}) {
    EXPECT_THROW(Decimal{text}, ConversionError) << text;
  }
  EXPECT_EQ(Decimal("100.00"), Decimal("1e2"));
  EXPECT_NE(Decimal("100"), Decimal("1"));
}

TEST(Timestamps, SurviveTheirTextAndHonourOffsets) {
  std::mt19937_64 random(1);
  std::uniform_int_distribution<std::int64_t> any(-62'135'596'800'000'000, 253'402'300'799'999'999);
  for (int round = 0; round < 10'000; ++round) {
    const Timestamp time{std::chrono::microseconds(any(random))};
    ASSERT_EQ(parse_timestamp(format_timestamp(time).value()), time);
  }
  EXPECT_EQ(format_timestamp(parse_timestamp("2024-03-01T05:00:00.5+05:30").value()),
            "2024-02-29 23:30:00.500000");
  EXPECT_EQ(parse_time("-838:59:59"), -(838h + 59min + 59s));
  for (const char* text : {"2023-02-29", "0000-00-00", "2024-01-01 24:00",
                           "2024-01-01 10:00:00.1234567", "2024-01-01 BC", "infinity", ""}) {
    EXPECT_FALSE(parse_timestamp(text)) << text;
  }
  EXPECT_FALSE(format_timestamp(Timestamp::max()));
  EXPECT_FALSE(format_timestamp(Timestamp::min()));
}

TEST(FastList, RemovesInAnyOrderAndIgnoresTheAbsent) {
  FastList<int> list;
  for (const int item : {1, 2, 3, 4}) list.add(item);
  for (const int item : {4, 1, 1, 9}) list.remove(item);
  EXPECT_THAT(std::vector(list.begin(), list.end()), testing::UnorderedElementsAre(2, 3));
}

}  // namespace
}  // namespace lumapool::test
