// statement_test.cc: each driver's own ways of changing a value or losing an error.
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <tuple>

#include "drivers/odbc/tests/raw.h"
#include "tests/support/proxy.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr int warm_runs = 4;

class Batch : public testing::TestWithParam<const char*> {
 protected:
  using Line = std::tuple<std::int64_t, std::optional<std::string>, bool, std::optional<double>>;

  Batch() {
    pool.execute(
        "CREATE TABLE line (id BIGINT PRIMARY KEY, t TEXT, b BOOLEAN, r DOUBLE PRECISION)");
    for (std::int64_t id = 0; id < 600; ++id) {
      lines.emplace_back(id << (id / 15), std::string(id % 50, '\'') + "é\\", id % 3 == 0,
                         1.0 / static_cast<double>(id + 1));
      if (id % 7 == 0) std::get<1>(lines.back()).reset();
      if (id % 5 == 0) std::get<3>(lines.back()).reset();
    }
  }
  void TearDown() override { pool.execute("DROP TABLE line"); }
  std::vector<Line> stored() { return pool.query_all<Line>("SELECT * FROM line ORDER BY id"); }

  Proxy proxy{target(GetParam()).shared_server().port()};
  Pool pool{config_for(target(GetParam()).login(proxy.port()))};
  std::vector<Line> lines;
};

TEST_P(Batch, InsertsAndUpdatesTakeFewRoundTrips) {
  std::vector<std::tuple<std::string, std::int64_t>> renames;
  renames.reserve(lines.size());
  for (const Line& line : lines) renames.emplace_back("ü'", std::get<0>(line));
  const auto before = proxy.round_trips();
  EXPECT_EQ(pool.execute_batch("INSERT INTO line VALUES (?, ?, ?, ?)", lines), 600);
  EXPECT_EQ(stored(), lines);
  EXPECT_EQ(pool.execute_batch("UPDATE line SET t = ? WHERE id = ?", renames), 600);
  EXPECT_LT(proxy.round_trips() - before, 30);
  EXPECT_EQ(pool.query_value<int>("SELECT count(*) FROM line WHERE t = ?", "ü'"), 600);
}

TEST_P(Batch, OtherFormsOfInsertGiveTheSameRows) {
  for (const char* sql :
       {"INSERT INTO line SELECT ?, ?, ?, ?", "INSERT INTO line VALUES (? + 0, ?, ?, ?)",
        "INSERT INTO line VALUES (?, ?, ?, ?) RETURNING id"}) {
    EXPECT_EQ(pool.execute_batch(sql, lines), 600) << sql;
    EXPECT_EQ(stored(), lines) << sql;
    pool.execute("DELETE FROM line");
  }
}

TEST_P(Batch, OneBadRowInAnArrayFailsThemAll) {
  lines[300] = lines[10];
  EXPECT_THROW(pool.execute_batch("INSERT INTO line VALUES (? + 0, ?, ?, ?)", lines),
               ConstraintError);
  EXPECT_TRUE(stored().empty());
}

INSTANTIATE_TEST_SUITE_P(Servers, Batch, testing::Values("odbc_postgres", "odbc_mariadb"));

TEST(Psqlodbc, TextIsKeptPreparedOnlyWhereItStaysText) {
  Pool pool(config_for("odbc_postgres"));
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMP TABLE doc (title varchar, body jsonb)");
  for (int run = 0; run < warm_runs; ++run) {
    lease.execute("INSERT INTO doc (title) VALUES (?)", "1");
    lease.execute("INSERT INTO doc (body) VALUES (?)", "1");
  }
  EXPECT_THAT(lease.query_all<std::string>("SELECT statement FROM pg_prepared_statements"),
              testing::ElementsAre(testing::HasSubstr("title")));
  lease.execute("ALTER TABLE doc ALTER body TYPE text, ALTER title TYPE int USING 1");
  lease.execute("INSERT INTO doc (body) VALUES (?)", "[1,   2]");
  lease.execute("INSERT INTO doc (title) VALUES (?)", "7");
  EXPECT_EQ(lease.query_value<int>("SELECT count(*) FROM doc WHERE body = '[1,   2]' OR title = 7"),
            2);
}

TEST(Psqlodbc, AZonedTimestampIsRefusedOutsideUtc) {
  constexpr const char* epoch = "SELECT '1970-01-01 00:00+00'::timestamptz AS start";
  Pool pool(config_for("odbc_postgres"));
  pool.transaction([&](Lease& lease) {
    lease.execute("SET LOCAL TIME ZONE 'Asia/Kolkata'");
    EXPECT_EQ(lease.query_value<Timestamp>("SELECT '1970-01-01'::timestamp"), Timestamp());
    EXPECT_THAT([&] { lease.query_value<Timestamp>(epoch); },
                throws_saying<ConversionError>("\"start\""));
  });
  EXPECT_EQ(pool.query_value<Timestamp>(epoch), Timestamp());
}

TEST(Psqlodbc, OnlyARealOperatorIsHiddenFromTheDriver) {
  Pool pool(config_for("odbc_postgres"));
  using Answers = std::tuple<std::string, std::string, bool>;
  EXPECT_EQ(pool.query_value<Answers>(R"(SELECT $a$?$a$, E'\'?' /* /* */ ? */, '[1]'::jsonb @?? ?)",
                                      "$[0]"),
            Answers("?", "'?", true));
}

TEST(Psqlodbc, DeclareFetchStreamsAndKeepsTransactionsWhole) {
  Pool pool(config_for("odbc_postgres", ";UseDeclareFetch=1;Fetch=10"));
  constexpr const char* series = "SELECT generate_series(1, ?)";
  pool.execute("CREATE TABLE streamed (id int)");
  for (int run = 0; run < warm_runs; ++run) EXPECT_EQ(pool.query_all<int>(series, 95).size(), 95);
  EXPECT_THROW(pool.transaction([&] {
    pool.execute("INSERT INTO streamed VALUES (1)");
    pool.query_all<int>(series, 95);
    pool.query_all<int>("SELECT 1 / (50 - n) FROM generate_series(1, 95) n");
  }),
               SqlError);
  EXPECT_EQ(pool.query_value<int>("SELECT count(*) FROM streamed"), 0);
  pool.execute("DROP TABLE streamed");
}

TEST(MariadbDriver, AVeryShortStatementLeavesTheConnectionUnlocked) {
  Config config = config_for("odbc_mariadb");
  config.statement_timeout = 20s;  // Each verb then runs on a worker.
  Pool pool(config);
  EXPECT_EQ(pool.execute("DO 1"), 0);
  EXPECT_THROW(pool.execute("x"), SyntaxError);
}

TEST(MariadbDriver, ALongValueInASecondResultIsWhole) {
  Pool pool(config_for("odbc_mariadb", ";FORWARDONLY=1"));
  pool.execute("CREATE OR REPLACE PROCEDURE two() BEGIN SELECT 1; SELECT repeat('é', 5000); END");
  Rows rows = pool.query("CALL two()");
  ASSERT_TRUE(rows.next_result());
  EXPECT_EQ(rows.begin()->get<std::string>(0).size(), 10'000);
}

TEST(MariadbDriver, AWideRowHasWholeValuesOfAnyLength) {
  using Text = std::optional<std::string>;
  using Line = std::tuple<Text, Text, Text, Text, std::uint64_t, int, Decimal, double>;
  const char* sql =
      "SELECT repeat('x', ?), NULL, '', concat('é', char(0 USING utf8mb4), 'b'),"
      " 18446744073709551615, -1, 1.50, 2e0";
  Pool pool(config_for("odbc_mariadb"));
  for (const int size : {1, 255, 256, 257, 70'000, 0}) {
    EXPECT_EQ(pool.query_value<Line>(sql, size),
              Line(std::string(size, 'x'), {}, "", "é\0b"s, UINT64_MAX, -1, Decimal("1.5"), 2));
  }
}

TEST(SqliteDriver, EveryDoubleComesBackExactly) {
  Pool pool(config_for("odbc_sqlite"));
  std::mt19937_64 random(1);
  std::vector values{0.1 + 0.2, 5e-324, std::numeric_limits<double>::max(), HUGE_VAL, -HUGE_VAL};
  while (values.size() < 2000) values.push_back(std::bit_cast<double>(random()));
  for (const double value : values) {
    if (!std::isnan(value)) {
      ASSERT_EQ(pool.query_value<double>("SELECT ?", value), value);
    }
  }
}

TEST(SqliteDriver, TextAndBlobsAreToldApart) {
  Pool pool(config_for("odbc_sqlite"));
  for (const std::string& text : {"X'00'"s, "a\0b"s, ""s}) {
    EXPECT_EQ(pool.query_value<std::string>("SELECT ?", text), text);
  }
  EXPECT_EQ(pool.query_value<Blob>("SELECT x'00ff'"), (Blob{std::byte{0}, std::byte{255}}));
}

TEST(SqliteDriver, TheWrapperKeepsOrderAndComputesEachValueOnce) {
  Pool pool(config_for("odbc_sqlite"));
  EXPECT_EQ(pool.query_all<int>("WITH n(v) AS (VALUES (1), (3), (2)) SELECT v FROM n ORDER BY -v"),
            (std::vector{3, 2, 1}));
  for (int run = 0; run < 50; ++run) {
    EXPECT_THAT(pool.query_value<std::string>("SELECT iif(random() > 0, 'text', 2.5) -- it's; ?"),
                testing::AnyOf("text", "2.5"));
  }
}

TEST(SqliteDriver, CountsTheChangesOfAWriteThatLooksLikeAQuery) {
  Pool pool(config_for("odbc_sqlite"));
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMP TABLE n (v)");
  EXPECT_EQ(lease.execute("WITH two AS (VALUES (1), (2)) INSERT INTO n SELECT * FROM two"), 2);
  EXPECT_EQ(lease.execute("CREATE INDEX by_v ON n (v)"), 0);
  EXPECT_EQ(lease.execute("UPDATE n SET v = 3 RETURNING v"), 2);
}

TEST(Parameters, MoreThanOdbcCanCountAreRefused) {
  for (const char* route : {"odbc_sqlite", "odbc_mariadb", "odbc_postgres"}) {
    Pool pool(config_for(route));
    const auto find_last_of = [&](int count) {
      std::string sql = "SELECT 1 WHERE 7 IN (:other";
      for (int number = 2; number < count; ++number) sql += ", :other";
      return pool.query_value<int>(sql + ", :last)", arg("other", 0), arg("last", 7));
    };
    EXPECT_EQ(find_last_of(32'767), 1) << route;
    EXPECT_THAT([&] { find_last_of(32'768); }, throws_saying<UsageError>("32767")) << route;
  }
}

}  // namespace
}  // namespace lumapool::test
