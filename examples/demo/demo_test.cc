// demo_test.cc: runs the demo as a user would.
#include <gmock/gmock.h>

#include "tests/support/target.h"

namespace lumapool::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* demo = "examples/demo/demo";

auto reports_on(const std::string& scheme) {
  return ContainsRegex("(^|\n)" + scheme +
                       ": 16 threads[^\n]*\n[^\n]*the totals are right\n"
                       "  pool: [1-9][0-9]* borrows, 0 timeouts[^\n]*\n"
                       "[^\n]*/metrics:\n    lumapool_");
}

TEST(Demo, NeedsNoServer) {
  EXPECT_THAT(run({.arguments = {demo}}),
              AllOf(reports_on("sqlite"), reports_on("odbc"), reports_on("qt\\+sqlite")));
}

std::string url_with_own_account(const Target& route) {
  route.shared_server().admin(
      route.backend == Backend::postgres
          ? "CREATE ROLE " + route.name + "_user LOGIN SUPERUSER PASSWORD 'hunter2'"
          : "GRANT ALL ON test.* TO " + route.name + "_user IDENTIFIED BY 'hunter2'");
  std::string url = route.login().url;
  if (route.plugin == "odbc") return url + ";UID=" + route.name + "_user;PWD=hunter2";
  return url.insert(url.find("//") + 2, route.name + "_user:hunter2@");
}

class DemoOnAServer : public testing::TestWithParam<Target> {};

TEST_P(DemoOnAServer, LeavesTheDatabaseAsItWas) {
  const Server& server = GetParam().shared_server();
  server.admin("DROP TABLE IF EXISTS lumapool_demo");
  server.admin("CREATE TABLE lumapool_demo AS SELECT 7 AS n");
  EXPECT_THAT(run({.arguments = {demo, url_with_own_account(GetParam())}}),
              AllOf(reports_on("[a-z+]+"), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(server.admin("SELECT table_name FROM information_schema.tables "
                         "WHERE table_schema IN ('public', 'test')"),
            "lumapool_demo");
  EXPECT_EQ(server.admin("SELECT n FROM lumapool_demo"), "7");
}

INSTANTIATE_TEST_SUITE_P(, DemoOnAServer, testing::ValuesIn(targets(&Target::has_server)),
                         testing::PrintToStringParamName());

TEST(Demo, ExplainsABadUrlWithoutItsPassword) {
  const Process process({.arguments = {demo, "nosuch://user:hunter2@127.0.0.1/shop"}});
  EXPECT_EQ(process.wait(), 1);
  EXPECT_THAT(process.output(), AllOf(HasSubstr("no plugin 'nosuch'"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace lumapool::test
