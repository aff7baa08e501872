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

TEST(Psqlodbc, AnUnusualDateIsSpelledAsTheServerDoesAndFitsNoDate) {
  using Line =
      std::tuple<std::optional<std::string>, std::string, std::string, std::string, std::string>;
  constexpr const char* sql =
      "SELECT NULL::date, d::date, d::date::text, d::timestamp, d::timestamp::text"
      " FROM generate_series(1, 5) n, unnest(string_to_array(?, ',')) d";
  for (const char* keywords : {"", ";UseDeclareFetch=1;Fetch=3"}) {
    Pool pool(config_for("odbc_postgres", keywords));
    for (int run = 0; run < warm_runs; ++run) {
      const auto lines =
          pool.query_all<Line>(sql, "2024-02-29,0044-03-15 BC,infinity,-infinity,12345-01-02");
      ASSERT_EQ(lines.size(), 25);
      for (const auto& [null, date, date_text, timestamp, timestamp_text] : lines) {
        EXPECT_EQ(null, std::nullopt);
        EXPECT_EQ(date, date_text);
        EXPECT_EQ(timestamp, timestamp_text);
      }
    }
    EXPECT_THROW(pool.query_value<Date>("SELECT '0044-03-15 BC'::date"), ConversionError);
    EXPECT_THROW(pool.query_value<Timestamp>("SELECT 'infinity'::timestamptz"), ConversionError);
    const auto process = pool.query_value<int>("SELECT pg_backend_pid()");
    pool.acquire().execute("SET work_mem = 1000");
    EXPECT_EQ(pool.query_value<int>("SELECT pg_backend_pid()"), process);
  }
}

TEST(Psqlodbc, StatementsAreStillDeallocatedAfterARollbackWithNoTransaction) {
  Config config = config_for("odbc_postgres");
  config.statement_cache_size = 2;
  Pool pool(config);
  for (const bool by_the_pool : {false, true}) {
    if (by_the_pool) pool.acquire().execute("SET work_mem = 1000");
    Lease lease = pool.acquire();
    if (!by_the_pool) lease.execute("ROLLBACK");
    for (int run = 0; run < 10 * warm_runs; ++run) {
      const int added = run / warm_runs;
      EXPECT_EQ(lease.query_value<int>("SELECT ? + " + std::to_string(added), 1), 1 + added);
    }
    EXPECT_LE(lease.query_value<int>("SELECT count(*) FROM pg_prepared_statements"), 3);
  }
}

TEST(Psqlodbc, ARollbackThatLeavesATransactionOpenStillDoes) {
  Pool pool(config_for("odbc_postgres"));
  Lease lease = pool.acquire();
  lease.execute("BEGIN; ROLLBACK AND CHAIN; SAVEPOINT a; ROLLBACK TO a");
  EXPECT_NO_THROW(lease.execute("RELEASE a"));
}

TEST(Psqlodbc, ACopyCountsTheRowsThatItLoads) {
  const std::string file = (shared_postgres().directory() / "rows.txt").string();
  Pool pool(config_for("odbc_postgres"));
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMP TABLE copied AS SELECT generate_series(1, 3)");
  EXPECT_EQ(lease.execute("COPY copied TO '" + file + "'"), 0);
  EXPECT_EQ(lease.execute("COPY copied FROM '" + file + "'"), 3);
}

TEST(Psqlodbc, AWideRowHasWholeValuesOfAnyLength) {
  using Text = std::optional<std::string>;
  using Line = std::tuple<Text, Text, Text, Text, std::int64_t, bool, Decimal, double>;
  Pool pool(config_for("odbc_postgres"));
  for (const int size : {1, 255, 256, 257, 70'000, 70'001, 69'999, 0}) {
    EXPECT_EQ(
        pool.query_value<Line>(
            "SELECT repeat('x', ?), NULL, '', 'é', -9223372036854775807, true, 1.50, 2::float8",
            size),
        Line(std::string(size, 'x'), {}, "", "é", -INT64_MAX, true, Decimal("1.5"), 2));
  }
}

TEST(OdbcStatement, AKeptWideRowFollowsItsValuesAndColumnTypes) {
  for (const auto& [route, alter] : {std::pair("odbc_postgres", "ALTER v TYPE float8"),
                                     std::pair("odbc_mariadb", "MODIFY v DOUBLE")}) {
    Pool pool(config_for(route));
    pool.execute("CREATE TABLE retyped AS SELECT 1 AS v");
    for (int run = 0; run < 3 * warm_runs; ++run) {
      if (run == 2 * warm_runs) pool.execute(std::string("ALTER TABLE retyped ") + alter);
      pool.execute("UPDATE retyped SET v = ?", run);
      const char* sql = "SELECT v, v, v, v, v, v, v, v, v FROM retyped WHERE v > ?";
      // Another type of parameter sends it unprepared, on a handle of its own.
      Rows rows = run == warm_runs ? pool.query(sql, -0.5) : pool.query(sql, -1);
      EXPECT_EQ(rows.begin()->get<double>(8), run) << route;
    }
  }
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

// Values are recorded as SQLite yields them or, with StepAPI, read through a wrapping query.
class SqliteDriver : public testing::TestWithParam<const char*> {
 protected:
  Pool pool{config_for("odbc_sqlite", GetParam())};
};

INSTANTIATE_TEST_SUITE_P(RecordedAndWrapped, SqliteDriver, testing::Values("", ";StepAPI=1"));

TEST_P(SqliteDriver, EveryDoubleComesBackExactly) {
  std::mt19937_64 random(1);
  std::vector values{0.1 + 0.2, 5e-324, std::numeric_limits<double>::max(), HUGE_VAL, -HUGE_VAL};
  while (values.size() < 2000) values.push_back(std::bit_cast<double>(random()));
  for (const double value : values) {
    if (!std::isnan(value)) {
      ASSERT_EQ(pool.query_value<double>("SELECT ?", value), value);
    }
  }
}

TEST_P(SqliteDriver, TextAndBlobsAreToldApart) {
  for (const std::string& text : {"X'00'"s, "a\0b"s, ""s}) {
    EXPECT_EQ(pool.query_value<std::string>("SELECT ?", text), text);
  }
  EXPECT_EQ(pool.query_value<Blob>("SELECT x'00ff'"), (Blob{std::byte{0}, std::byte{255}}));
}

TEST_P(SqliteDriver, RowsKeepTheirOrderAndEachValueIsComputedOnce) {
  EXPECT_EQ(pool.query_all<int>("WITH n(v) AS (VALUES (1), (3), (2)) SELECT v FROM n ORDER BY -v"),
            (std::vector{3, 2, 1}));
  for (int run = 0; run < 50; ++run) {
    EXPECT_THAT(pool.query_value<std::string>("SELECT iif(random() > 0, 'text', 2.5) -- it's; ?"),
                testing::AnyOf("text", "2.5"));
  }
}

TEST_P(SqliteDriver, CountsTheChangesOfAWriteThatLooksLikeAQuery) {
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMP TABLE n (v)");
  EXPECT_EQ(lease.execute("WITH two AS (VALUES (1), (2)) INSERT INTO n SELECT * FROM two"), 2);
  EXPECT_EQ(lease.execute("CREATE INDEX by_v ON n (v)"), 0);
  EXPECT_EQ(lease.execute("UPDATE n SET v = 3 RETURNING v"), 2);
}

TEST_P(SqliteDriver, OnlyAStatementsOwnRowsAreItsResult) {
  Lease lease = pool.acquire();
  lease.execute("CREATE VIRTUAL TABLE temp.words USING fts5(word)");
  for (int run = 1; run <= warm_runs; ++run) {
    EXPECT_EQ(lease.execute("INSERT INTO words VALUES (?), ('other')", "red lantern"), 2);
    EXPECT_EQ(lease.query_all<std::string>(" SELECT word FROM words(?) ORDER BY rank ; ", "red"),
              std::vector<std::string>(run, "red lantern"));
    lease.execute("CREATE TEMP TABLE reloads_schema (v); DROP TABLE reloads_schema");
  }
}

TEST_P(SqliteDriver, ALongDecimalIsStoredExactlyOrNotAtAll) {
  const Decimal exact("12345678901234567890.123456789");
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMP TABLE money (digits TEXT, number DECIMAL(30, 9))");
  lease.execute("BEGIN");
  EXPECT_EQ(lease.execute("INSERT INTO money VALUES (?, ?)", exact, Decimal("12.50")), 1);
  EXPECT_THROW(lease.execute("INSERT INTO money (number) VALUES (?) RETURNING 1", exact),
               ConversionError);
  lease.execute("COMMIT");
  EXPECT_THROW(lease.execute("UPDATE money SET digits = '', number = ?", exact), ConversionError);
  EXPECT_THROW(lease.execute("UPDATE money SET missing = ?", exact), SyntaxError);
  EXPECT_EQ((lease.query_value<std::pair<Decimal, Decimal>>("SELECT * FROM money")),
            std::pair(exact, Decimal("12.5")));
}

TEST_P(SqliteDriver, AnEscapeWorksAndItsValuesAreExact) {
  EXPECT_EQ(pool.query_value<double>("SELECT {fn abs(?)}", -(0.1 + 0.2)), 0.1 + 0.2);
}

TEST(SqliteDriverWrites, ReturnExactValuesAndTheirOwnErrors) {
  using Line = std::tuple<double, std::string, Blob>;
  Pool pool(config_for("odbc_sqlite"));
  Lease lease = pool.acquire();
  lease.execute("CREATE TEMP TABLE n (r UNIQUE, t, b)");
  const char* insert = "INSERT INTO n VALUES (?, ?, x'') RETURNING r, t, b";
  for (int run = 1; run <= warm_runs; ++run) {
    const double value = run * (0.1 + 0.2);
    EXPECT_EQ(lease.query_value<Line>(insert, value, "a\0b"s), Line(value, "a\0b"s, {}));
    EXPECT_THROW(lease.execute("INSERT INTO n (r) VALUES (?)", value), ConstraintError);
    EXPECT_EQ(lease.execute("INSERT INTO n (r) VALUES (?)", -value), 1);
    EXPECT_EQ(lease.execute("DELETE FROM n WHERE r = ?", 0.0), 0);
  }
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
