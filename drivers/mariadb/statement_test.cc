// statement_test.cc: the mariadb plugin's protocols, types and bulk batches.
#include <gmock/gmock.h>
#include <lumapool/lumapool.h>

#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tests/support/proxy.h"
#include "tests/support/target.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;

class MariadbStatement : public testing::Test {
 protected:
  Proxy proxy{shared_mariadb().port()};
  Pool pool{[&] {
    auto config = target("mariadb").login(proxy.port()).as<Config>();
    config.maximum_pool_size = 1;  // A spare connection's round trips would be counted too.
    return config;
  }()};
  Lease lease = pool.acquire();
};

TEST_F(MariadbStatement, ANewOneTakesOneRoundTrip) {
  const auto before = proxy.round_trips();
  for (int addend = 0; addend < 10; ++addend) {
    EXPECT_EQ(lease.query_value<int>("SELECT ? + " + std::to_string(addend), 1), addend + 1);
  }
  EXPECT_EQ(proxy.round_trips() - before, 10);
}

TEST_F(MariadbStatement, OneThatCannotBePreparedStillRuns) {
  lease.execute("PREPARE mine FROM 'SELECT 1.5e0, NULL, x''00'''");
  using Cells = std::tuple<double, std::optional<int>, Blob>;
  EXPECT_EQ(lease.query_value<Cells>("EXECUTE mine"), Cells(1.5, std::nullopt, Blob(1)));
  EXPECT_THROW(lease.execute("EXECUTE IMMEDIATE 'SELECT (SELECT 1 FROM seq_1_to_2 WHERE s.seq > 5)"
                             " FROM seq_1_to_9 s'"),
               SqlError);
  EXPECT_EQ(lease.query_value<int>("SELECT 42"), 42);
}

// What insert() runs on a server that has no RETURNING, as MySQL's.
TEST_F(MariadbStatement, TheLastKeyIsThatOfTheLastInsertEvenIfItWasGiven) {
  lease.execute("CREATE TEMPORARY TABLE keyed (id INT AUTO_INCREMENT PRIMARY KEY)");
  for (const std::optional<int> given : {std::optional<int>(), std::optional(70)}) {
    lease.execute("INSERT INTO keyed VALUES (?)", given);
    EXPECT_EQ(lease.query_value<int>("SELECT LAST_INSERT_ID() AS lumapool_key"), given.value_or(1));
  }
}

TEST_F(MariadbStatement, EachKindOfBytesIsReadBeforeAndAfterANull) {
  lease.execute(
      "CREATE TEMPORARY TABLE kinds (id int, j JSON, e ENUM('on'), s SET('a', 'b'),"
      " d DECIMAL(4, 2), c CHAR(2), t LONGTEXT, g POINT, day DATE, b BINARY(2), tiny TINYBLOB,"
      " z TEXT COMPRESSED, address INET6)");
  const char* insert =
      "INSERT INTO kinds VALUES (?, '[1]', 'on', 'a,b', 1.5, '', repeat('x', 70000), POINT(1, 2),"
      " '2024-02-29', x'fbfe', x'ff', repeat('z', 300), '::1')";
  lease.execute(insert, 1);
  lease.execute("INSERT INTO kinds (id) VALUES (2)");
  lease.execute(insert, 3);
  const auto point = lease.query_value<std::string>("SELECT CAST(POINT(1, 2) AS BINARY)");
  const std::vector<std::string> values{"[1]",
                                        "on",
                                        "a,b",
                                        "1.50",
                                        "",
                                        std::string(70000, 'x'),
                                        point,
                                        "2024-02-29",
                                        "\xfb\xfe",
                                        "\xff",
                                        std::string(300, 'z'),
                                        "::1"};
  int id = 0;
  for (const Row& row : lease.query("SELECT * FROM kinds ORDER BY id")) {
    ASSERT_EQ(row.get<int>(0), ++id);
    for (std::size_t column = 1; const std::string& value : values) {
      EXPECT_EQ(row.get<std::optional<std::string>>(column++),
                id == 2 ? std::nullopt : std::optional(value));
    }
  }
  EXPECT_EQ(id, 3);
}

// A row of 16 MiB or more spans packets, and a value of that size has a longer length.
TEST_F(MariadbStatement, TextIsWholeAroundTheSizeOfAPacket) {
  constexpr std::size_t packet = (1 << 24) - 1;
  constexpr std::size_t rest_of_row = 10;
  for (const std::size_t size :
       {packet - rest_of_row - 1, packet - rest_of_row, packet, packet + 1}) {
    int rows = 0;
    for (const Row& row :
         lease.query("SELECT concat(repeat('x', ? - 1), seq), NULL, 'end' FROM seq_1_to_2", size)) {
      EXPECT_TRUE(row.get<std::string_view>(0) ==
                  std::string(size - 1, 'x') + std::to_string(++rows))
          << size;
      EXPECT_TRUE(row.is_null(1));
      EXPECT_EQ(row.get<std::string_view>(2), "end");
    }
    EXPECT_EQ(rows, 2);
  }
}

TEST_F(MariadbStatement, UnsignedBitsAndLongTimesAreExact) {
  constexpr auto most = std::numeric_limits<std::uint64_t>::max();
  lease.execute("CREATE TEMPORARY TABLE wide (u BIGINT UNSIGNED, b BIT(10), f FLOAT, t TIME(6))");
  lease.execute("INSERT INTO wide VALUES (?, 513, ?, '800:00:00.000001')", most, 0.1F);
  using Wide = std::tuple<std::uint64_t, int, float, std::string>;
  EXPECT_EQ(lease.query_value<Wide>("SELECT * FROM wide"),
            Wide(most, 513, 0.1F, "800:00:00.000001"));
  using BesideLongText = std::tuple<std::uint64_t, std::string>;
  EXPECT_EQ(lease.query_value<BesideLongText>("SELECT u, repeat('x', 999) FROM wide"),
            BesideLongText(most, std::string(999, 'x')));
  EXPECT_EQ(lease.query_value<int>("EXECUTE IMMEDIATE 'SELECT b FROM wide'"), 513);
  for (const char* sql :
       {"SELECT max(b) FROM wide", "SELECT coalesce(b) FROM wide", "SELECT (SELECT b FROM wide)",
        "SELECT * FROM (SELECT b FROM wide) w", "SELECT b FROM wide UNION SELECT b FROM wide",
        "SELECT max(b) FROM wide GROUP BY f", "SELECT DISTINCT b FROM wide"}) {
    EXPECT_EQ(lease.query_value<int>(sql), 513) << sql;
  }
}

TEST_F(MariadbStatement, ABatchGoesInBulkWithEveryType) {
  using Line = std::tuple<int, std::optional<std::string>, double, Decimal, Blob, Date, TimeOfDay,
                          std::optional<Timestamp>>;
  lease.execute(
      "CREATE TEMPORARY TABLE line (id INT PRIMARY KEY, s TEXT, r DOUBLE, n DECIMAL(30, 2), b BLOB,"
      " d DATE, t TIME(6), ts DATETIME(6))");
  std::vector<Line> lines;
  std::vector<int> ids;
  for (int id = 0; id < 500; ++id) {
    lines.emplace_back(id, std::string(id, 'x') + "😀", id / 7.0,
                       Decimal("12345678901234567890.25"), Blob(id % 4), 1969y / 12 / 31,
                       id * 1'000'001us, Timestamp(-id * 999us));
    if (id % 3 == 0) std::get<1>(lines.back()).reset();
    if (id < 100) std::get<7>(lines.back()).reset();
    ids.push_back(id);
  }
  const auto before = proxy.round_trips();
  EXPECT_EQ(lease.execute_batch("INSERT INTO line VALUES (?, ?, ?, ?, ?, ?, ?, ?)", lines), 500);
  EXPECT_TRUE(lease.query_all<Line>("SELECT * FROM line") == lines);
  EXPECT_EQ(lease.execute_batch("UPDATE line SET d = d WHERE id = ?", ids), 500);
  EXPECT_EQ(lease.execute_batch("DELETE FROM line WHERE id = ?", ids), 500);
  EXPECT_LT(proxy.round_trips() - before, 30);

  EXPECT_EQ(lease.execute_batch("INSERT INTO line (id) SELECT ?", ids),
            500);  // It has no bulk form.
  EXPECT_EQ(lease.execute_batch("DELETE FROM line WHERE id = ? RETURNING id", ids), 500);
}

TEST_F(MariadbStatement, KeptOnesMakeWayAtTheServersLimit) {
  const auto limit = lease.query_value<std::string>("SELECT @@max_prepared_stmt_count");
  shared_mariadb().admin("SET GLOBAL max_prepared_stmt_count = 5");
  for (int run = 0; run < 30; ++run) {
    EXPECT_EQ(lease.query_value<int>("SELECT ? + " + std::to_string(run % 10), 0), run % 10);
  }
  shared_mariadb().admin("SET GLOBAL max_prepared_stmt_count = 0");
  EXPECT_THROW(lease.execute("SELECT 'new'"), SqlError);
  shared_mariadb().admin("SET GLOBAL max_prepared_stmt_count = " + limit);
}

TEST_F(MariadbStatement, AProcedureRunsAgainWithOtherResults) {
  lease.execute(
      "CREATE OR REPLACE PROCEDURE shapes(n INT) BEGIN IF n > 0 THEN SELECT 'a' AS one; END IF;"
      " IF n > 1 THEN SELECT 1, 2; END IF; IF n > 2 THEN SIGNAL SQLSTATE '45000'; END IF; END");
  for (const int results : {2, 1, 0, 1, 2}) {
    Rows rows = lease.query("CALL shapes(?)", results);
    EXPECT_EQ(rows.column_names().size(), results > 0 ? 1 : 0);
    EXPECT_EQ(rows.next_result(), results > 1);
    EXPECT_THROW(lease.execute("CALL shapes(?)", 3), SqlError);
  }
}

}  // namespace
}  // namespace lumapool::test
