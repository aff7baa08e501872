// address_test.cc: server URLs and ODBC connection strings, taken apart and put together.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>

#include "drivers/common/failure.h"
#include "drivers/common/odbc_string.h"
#include "drivers/common/url.h"

namespace lumapool::drivers {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

auto is_refused_without_the_secret() {
  return testing::Throws<Failure>(
      AllOf(Field(&Failure::kind, LUMAPOOL_ERROR_CONFIG),
            testing::Property(&Failure::what, Not(HasSubstr("secret")))));
}

TEST(ServerUrl, EveryPartIsDecoded) {
  const ServerUrl url =
      parse_server_url("qt+mysql://a%40b:p:%2F+w@[::1]:3307/sh%C3%B6p?x=1+%26&y=");
  EXPECT_EQ(url.user, "a@b");
  EXPECT_EQ(url.password, "p:/+w");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.port, 3307);
  EXPECT_EQ(url.database, "shöp");
  EXPECT_THAT(url.options, ElementsAre(Pair("x", "1+&"), Pair("y", "")));
}

TEST(ServerUrl, MissingPartsAreEmpty) {
  for (const char* text : {"mysql://", "mysql:///", "mysql://@:/?"}) {
    const ServerUrl url = parse_server_url(text);
    EXPECT_EQ(url.user + url.password + url.host + url.database, "") << text;
    EXPECT_EQ(url.port, 0);
    EXPECT_THAT(url.options, ElementsAre());
  }
}

TEST(ServerUrl, SettingsWinOverTheUrl) {
  EXPECT_EQ(parse_server_url("mysql://a:b@h", "c%41", "").user, "c%41");
  EXPECT_EQ(parse_server_url("mysql://a:b@h", "c", "").password, "b");
  EXPECT_EQ(parse_server_url("mysql://a:b@h", "", "d").password, "d");
}

TEST(ServerUrl, MistakesAreRefusedWithoutThePassword) {
  for (const char* text :
       {"", "mysql:secret", "mysql://u:secret@x@h/d", "mysql://u:12/secret@h", "mysql://u:secret",
        "mysql://u:12?secret=@h/d", "mysql://u:12#secret@h/d", "mysql://u:secret%@h",
        "mysql://u:secret%00@h", "mysql://u:secret@h:65536", "mysql://u:secret@h:0",
        "mysql://u:secret@h/a/b", "mysql://u:secret@h/d?flag", "mysql://u:a secret@h"}) {
    EXPECT_THAT([&] { parse_server_url(text); }, is_refused_without_the_secret()) << text;
  }
}

TEST(OdbcString, ABareNameIsADsn) {
  EXPECT_EQ(OdbcString("my shop", "app", "a+b").text(), "DSN=my shop;UID=app;PWD={a+b}");
}

TEST(OdbcString, SettingsReplaceEverySpellingOfTheCredentials) {
  EXPECT_EQ(OdbcString("Driver={A B}; user=x;Password={;};uid=y;;pwd=z;", "app", "};").text(),
            "Driver={A B};UID=app;PWD={}};}");
}

TEST(OdbcString, TheFirstOfARepeatedKeywordCounts) {
  EXPECT_EQ(OdbcString("DSN=a;dsn=b").text(), "DSN=a");
}

TEST(OdbcString, AnyCredentialsStayOneValue) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string value(1 + (random() % 6), ' ');
    for (char& c : value) c = std::string_view("{};= a%")[random() % 7];
    const OdbcString read(OdbcString("shop", value, value).text() + ";Last=1");
    ASSERT_EQ(read.find("uid"), value);
    ASSERT_EQ(read.find("pwd"), value);
    ASSERT_EQ(read.find("last"), "1");
  }
}

TEST(OdbcString, MistakesAreRefusedWithoutThePassword) {
  for (const char* text : {" ", "DSN=a;PWD={secret", "DSN=a;PWD={a}secret}", "DSN=a;PWD=a;secret",
                           "shop;PWD=secret", "=secret"}) {
    EXPECT_THAT([&] { return OdbcString(text); }, is_refused_without_the_secret()) << text;
  }
}

}  // namespace
}  // namespace lumapool::drivers
