// query_test.cc: `lumapool query` and `lumapool bench`, the two that run the user's SQL.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/bench_report.h"
#include "cli/latencies.h"
#include "cli/tests/command.h"

namespace lumapool::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Outcome in_memory(const std::string& sql, const std::string& option = "--") {
  return command({"query", "sqlite::memory:", option, sql});
}

// Under a pseudo-terminal. The shell finds the two arguments in its environment.
Outcome in_terminal(const std::string& line, const std::string& sql) {
  return outcome_of(
      {"script", "--quiet", "--return", "--command", line, "/dev/null"},
      {"TERM=xterm", "NO_COLOR=", "SHELL=/bin/sh", "LUMAPOOL=" + command_path(), "SQL=" + sql});
}

class QueryRoute : public testing::TestWithParam<Target> {};

TEST_P(QueryRoute, ChangesRowsAndReadsThemBack) {
  const Login login = GetParam().login();
  const bool is_postgres = GetParam().backend == Backend::postgres;
  const std::string table = "item_" + GetParam().name;
  EXPECT_THAT(command("query", login,
                      {fmt::format("CREATE TABLE {0} (id int, name text, data {1});"
                                   "INSERT INTO {0} VALUES (1, 'Zoë', {2}), (2, NULL, NULL)",
                                   table, is_postgres ? "bytea" : "blob",
                                   is_postgres ? "'\\x00ff'" : "x'00ff'")}),
              ends_with(0, "2 rows changed"));
  const Outcome rows =
      command("query", login, {"SELECT * FROM " + table + " ORDER BY id", "--json"});
  EXPECT_EQ(json::parse(rows.output), R"([{"id": 1, "name": "Zoë", "data": {"hex": "00ff"}},
                                          {"id": 2, "name": null, "data": null}])"_json);
  EXPECT_THAT(command("query", login, {"SELECT * FROM absent"}), ends_with(1, "absent"));
}

INSTANTIATE_TEST_SUITE_P(, QueryRoute, testing::ValuesIn(targets()),
                         testing::PrintToStringParamName());

TEST(Table, TellsNullAndBlobsFromTextThatLooksLikeThem) {
  EXPECT_EQ(in_memory("SELECT NULL AS value, 1 AS n UNION ALL VALUES ('NULL', 22), ('', 3), "
                      "(x'00ff', 4), ('x''00ff''', 5), ('日本語', 6), ('C:\\new', 7), "
                      "('a' || char(10), 8), (CAST(x'ff' AS text), 9)")
                .output,
            R"( value     │ n
───────────┼────
 NULL      │  1
 "NULL"    │ 22
 ""        │  3
 x'00ff'   │  4
 "x'00ff'" │  5
 日本語    │  6
 C:\new    │  7
 "a\n"     │  8
 "\xff"    │  9
(9 rows)
)");
}

TEST(Query, GivesATerminalNothingToActOn) {
  const std::string sql = "SELECT char(27) || '[2J' || char(155, 8238, 13, 127) AS \"\x1b[2J\"";
  for (const Outcome& outcome : {in_terminal(R"("$LUMAPOOL" query sqlite::memory: "$SQL")", sql),
                                 in_memory(sql, "--json")}) {
    EXPECT_THAT(outcome, ends_with(0, R"(\u001b[2J\u009b\u202e\r\u007f)"));
    EXPECT_THAT(outcome.output, Not(HasSubstr("\x1b[2J")));
  }
  EXPECT_THAT(in_memory("SELECT * FROM \"\x1b[2J\""), ends_with(1, R"(table: \u001b[2J)"));
}

TEST(Json, LosesNoColumnAndNoValue) {
  EXPECT_EQ(json::parse(in_memory("SELECT 1 a, 2 a, 3 a_2, 1e999 big, 9007199254740993 exact, "
                                  "CAST(x'ff' AS text) latin",
                                  "--json")
                            .output),
            R"([{"a": 1, "a_3": 2, "a_2": 3, "big": "inf", "exact": 9007199254740993,
                 "latin": {"text_hex": "ff"}}])"_json);
  EXPECT_EQ(in_memory("SELECT 1 WHERE 0; SELECT 2 n", "--json").output, "[]\n[\n  {\"n\":2}\n]\n");
  EXPECT_EQ(in_memory("CREATE TABLE t (n)", "--json").output, "{\"changed\":0}\n");
}

TEST(Json, KeepsEachAsciiCharacter) {
  const json rows = json::parse(
      in_memory(
          "WITH RECURSIVE codes(code) AS (SELECT 0 UNION SELECT code + 1 FROM codes LIMIT 128)"
          "SELECT 'a' || char(code) || 'n' AS text FROM codes",
          "--json")
          .output);
  ASSERT_EQ(rows.size(), 128);
  for (int code = 0; code < 128; ++code) {
    EXPECT_EQ(rows[code]["text"], (std::string{'a', static_cast<char>(code), 'n'}));
  }
}

TEST(Query, ReadsItsSqlFromStandardInput) {
  const TempDirectory folder;
  // Longer than an argument may be, and as Windows saves it.
  write_file(folder.file("script.sql"), "\xEF\xBB\xBF-- " + std::string(200'000, 'x') +
                                            "\r\nCREATE TABLE t (n);\r\nSELECT 6 * 7 n;\r\n");
  const auto from = [](const std::string& file) {
    return outcome_of(
        {"sh", "-c", R"("$0" query sqlite::memory: - --json <"$1")", command_path(), file});
  };
  EXPECT_THAT(from(folder.file("script.sql")), ends_with(0, R"({"n":42})"));
  EXPECT_THAT(from(folder.path()), ends_with(1, "cannot read standard input"));
}

TEST(Query, SaysHowToWriteAQuestionMarkThatIsNoParameter) {
  EXPECT_THAT(in_memory("SELECT ?"), ends_with(1, "1 parameter, but 0 values", "??"));
}

TEST(Query, MakesNoFileOfOptionsOrOfAMisspeltMemory) {
  const TempDirectory folder;
  for (const std::string scheme : {"sqlite:", "qt+sqlite:"}) {
    const auto on = [&](const char* name) {
      return command({"query", scheme + folder.file(name), "SELECT 6 * 7"});
    };
    EXPECT_THAT(on("shop.db?mode=ro"), ends_with(3, " " + scheme + "file:shop.db?mode=ro"));
    for (const char* name : {":memory", "memory:", ":memory:"}) {
      EXPECT_THAT(on(name), ends_with(3, " " + scheme + ":memory:"));
    }
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    write_file(folder.file("old.db?mode=ro"), "");
    EXPECT_THAT(on("old.db?mode=ro"), ends_with(0, "42")) << "a file that exists is meant";
    std::filesystem::remove(folder.file("old.db?mode=ro"));
  }
}

TEST(Query, StreamsAResultThatHasNoEnd) {
  for (const char* option : {"--", "--json"}) {
    EXPECT_THAT(
        outcome_of(
            {"sh", "-c", R"("$@" | head -n 3000 | tail -n 1)", "sh", command_path(), "query",
             "sqlite::memory:", option,
             "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT n FROM t"})
            .output,
        ContainsRegex("299[89]"));
  }
}

TEST(Query, FailsRatherThanLoseWorkOrOutputUnnoticed) {
  EXPECT_THAT(in_memory("BEGIN; CREATE TABLE t (n)"), ends_with(1, "rolled back"));
  EXPECT_THAT(outcome_of({"sh", "-c", R"("$0" query sqlite::memory: 'SELECT 1' >/dev/full)",
                          command_path()}),
              ends_with(1, "cannot write the output"));
}

TEST(Bench, ChartsEachSizeAndRecommendsOne) {
  const Outcome outcome = command("bench", target("postgres").login(),
                                  {"SELECT pg_sleep(0.1)", "--sizes", "8,1", "--seconds", "0.5"});
  EXPECT_THAT(outcome, ends_with(0, "8 threads", "maximum_pool_size = 8", "raise --sizes"));
  EXPECT_THAT(outcome.output,
              ContainsRegex("Throughput.*\n +1 .*/s\n +8 █.*/s\n.*Latency.*median"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("\x1b")));
}

TEST(Bench, ShowsProgressInATerminal) {
  EXPECT_THAT(in_terminal(R"("$LUMAPOOL" bench sqlite::memory: --sizes 1,2 --seconds 0.1)", ""),
              ends_with(0, " 50% ", "pool of 2", "Recommended"));
}

TEST(Bench, ReportsWhatItMeasuredBeforeTheServerWasFull) {
  shared_postgres().admin("CREATE USER rationed PASSWORD 'hush' CONNECTION LIMIT 3");
  const Login login{target("postgres").login().url, "rationed", "hush"};
  EXPECT_THAT(command("bench", login, {"--sizes", "2,8", "--seconds", "0.1"}),
              ends_with(6, "maximum_pool_size = 2", "The server is full"));
  EXPECT_THAT(command({"bench", "sqlite::memory:", "SELEC 1"}), ends_with(1, "syntax error"));
}

TEST(Bench, RecommendsTheSmallestSizeNearTheBest) {
  const std::vector<cli::Measurement> rates{{1, 500}, {2, 890}, {4, 910}, {8, 1000}, {16, 700}};
  EXPECT_EQ(cli::recommended(rates).size, 4);
}

TEST(Bench, PercentilesAreWithinTwoPercent) {
  cli::Latencies latencies;
  for (int milliseconds = 1; milliseconds <= 1000; ++milliseconds)
    latencies.add(milliseconds / 1e3);
  EXPECT_NEAR(latencies.percentile(0.5), 0.5, 0.01);
  EXPECT_NEAR(latencies.percentile(0.99), 0.99, 0.02);
}

}  // namespace
}  // namespace lumapool::test
