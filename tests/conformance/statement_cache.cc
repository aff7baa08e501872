// statement_cache.cc: a kept statement saves round trips and never changes a value.
#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

using namespace std::chrono;

constexpr const char* insert_value = "INSERT INTO lumapool_value VALUES (?)";
constexpr const char* whole_item = "SELECT * FROM lumapool_item WHERE id = ?";
constexpr const char* add_column = "ALTER TABLE lumapool_item ADD COLUMN stock INTEGER DEFAULT 5";
constexpr const char* name_of = "SELECT name FROM lumapool_item WHERE id = ?";
constexpr sys_days leap_day = 2024y / 2 / 29;

using WiderItem = std::tuple<int, std::string, int>;

template <typename Runner, typename Value>
void warm(Runner& runner, const std::string& sql, const Value& value) {
  for (int i = 0; i < warm_runs; ++i) runner.execute(sql, value);
}

CONFORMANCE(StatementCache, ARepeatedStatementTakesOneRoundTrip, Can::sit_behind_proxy) {
  create_items({1});
  const test::Proxy& proxy = use_proxy();
  Lease lease = pool().acquire();
  warm(lease, name_of, 1);
  const auto before = proxy.round_trips();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(lease.query_value<std::string>(name_of, 1), "item 1");
  EXPECT_EQ(proxy.round_trips() - before, 20);
}

CONFORMANCE(StatementCache, OtherTypesStillTakeOneRoundTrip, Can::sit_behind_proxy) {
  create_items({1});
  const test::Proxy& proxy = use_proxy();
  Lease lease = pool().acquire();
  warm(lease, name_of, 1);
  warm(lease, name_of, 1.5);
  const auto before = proxy.round_trips();
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(lease.query_optional<std::string>(name_of, 1), "item 1");
    EXPECT_EQ(lease.query_optional<std::string>(name_of, 1.25), std::nullopt);
  }
  EXPECT_EQ(proxy.round_trips() - before, 20);
}

CONFORMANCE(StatementCache, EvictionKeepsEveryAnswerRight) {
  create_items({1});
  for (const int size : {3, 0}) {
    config.statement_cache_size = size;
    Pool small(config);
    for (int i = 0; i < 60; ++i) {
      const int addend = (i * i) % 11;
      ASSERT_EQ(
          small.query_value<int>(
              "SELECT id + " + std::to_string(addend) + " FROM lumapool_item WHERE id = ?", 1),
          addend + 1);
    }
  }
}

CONFORMANCE(StatementCache, TheServerHoldsNoMoreThanItsSize, &Dialect::count_prepared) {
  create_items({1});
  config.statement_cache_size = 4;
  Lease lease = pool().acquire();
  for (int i = 0; i < 30; ++i) warm(lease, name_of + (" + " + std::to_string(i)), 1);
  // Room for the count itself, and for a driver that frees a statement with its next request.
  EXPECT_LE(lease.query_value<int>(dialect.count_prepared), config.statement_cache_size + 2);
}

CONFORMANCE(StatementCache, LongSqlIsKeptOnlyIfItComesAgain, &Dialect::count_prepared) {
  create_items({1});
  Lease lease = pool().acquire();
  const auto prepared = [&] { return lease.query_value<int>(dialect.count_prepared); };
  for (int i = 0; i < warm_runs; ++i) prepared();
  const int before = prepared();
  const std::string long_sql = name_of + (" AND name <> '" + std::string(5000, 'x') + "'");
  lease.execute(long_sql, 1);
  EXPECT_EQ(prepared(), before);
  warm(lease, long_sql, 1);
  EXPECT_EQ(prepared(), before + 1);
}

CONFORMANCE(StatementCache, AKeptStatementTakesValuesOfOtherTypes) {
  constexpr const char* below = "SELECT count(*) FROM lumapool_value WHERE v < ?";
  create_table("lumapool_value", "v INTEGER");
  pool().execute(insert_value, 2);
  warm(pool(), below, 1);
  EXPECT_EQ(pool().query_value<int>(below, 2.25), 1);
  EXPECT_EQ(pool().query_value<int>(below, Decimal("2.25")), 1);
  EXPECT_EQ(pool().query_value<int>(below, 1LL << 32), 1);
  EXPECT_EQ(pool().query_value<int>(below, nullptr), 0);
  EXPECT_EQ(pool().query_value<int>(below, 3), 1);
}

CONFORMANCE(StatementCache, ATimestampIsNotCutToTheDateThatCameBefore) {
  constexpr const char* before = "SELECT count(*) FROM lumapool_value WHERE v < ?";
  create_table("lumapool_value", "v DATE");
  pool().execute(insert_value, leap_day);
  warm(pool(), before, leap_day);
  EXPECT_EQ(pool().query_value<int>(before, leap_day), 0);
  EXPECT_EQ(pool().query_value<int>(before, leap_day + 13h), 1);
}

CONFORMANCE(StatementCache, AWidenedColumnGetsTheWholeValue) {
  const auto widen = [&](const char* from, const auto& old_value, const char* to,
                         const auto& value) {
    create_table("lumapool_value", from);
    warm(pool(), insert_value, old_value);
    create_table("lumapool_value", to);
    pool().execute(insert_value, value);
  };
  constexpr const char* select = "SELECT v FROM lumapool_value";
  const Timestamp afternoon = leap_day + 13h + 45min;

  widen("v DATE", leap_day, "v {timestamp}", afternoon);
  EXPECT_EQ(pool().query_value<Timestamp>(select), afternoon);
  widen("v DATE", Timestamp(leap_day), "v {timestamp}", afternoon);
  EXPECT_EQ(pool().query_value<Timestamp>(select), afternoon);
  widen("v DATE", "2024-02-29", "v {timestamp}", "2024-02-29 13:45:00");
  EXPECT_EQ(pool().query_value<Timestamp>(select), afternoon);
  widen("v INTEGER", 1, "v BIGINT", 1LL << 40);
  EXPECT_EQ(pool().query_value<std::int64_t>(select), 1LL << 40);
  widen("v INTEGER", 1.0, "v DOUBLE PRECISION", 1.25);
  EXPECT_EQ(pool().query_value<double>(select), 1.25);
  widen("v INTEGER", "1", "v {text}", "007");
  EXPECT_EQ(pool().query_value<std::string>(select), "007");
}

CONFORMANCE(StatementCache, AColumnAlteredFromDateToTimestampKeepsTheTime, Speaks::postgres) {
  const Timestamp afternoon = leap_day + 13h + 45min;
  create_table("lumapool_value", "v DATE");
  warm(pool(), insert_value, afternoon);
  outside().execute("ALTER TABLE lumapool_value ALTER v TYPE timestamp");
  pool().execute(insert_value, afternoon);
  EXPECT_EQ(pool().query_value<Timestamp>("SELECT max(v) FROM lumapool_value"), afternoon);
}

CONFORMANCE(StatementCache, AnAddedColumnShowsAtOnce) {
  create_items({1});
  warm(pool(), whole_item, 1);
  outside().execute(add_column);
  EXPECT_EQ(pool().query_value<WiderItem>(whole_item, 1), WiderItem(1, "item 1", 5));
  warm(pool(), whole_item, 1);
  pool().execute("ALTER TABLE lumapool_item RENAME COLUMN stock TO reserve");
  EXPECT_EQ(pool().query(whole_item, 1).begin()->get<int>("reserve"), 5);
}

CONFORMANCE(StatementCache, InATransactionAStaleStatementIsAtWorstRetryable) {
  create_items({1});
  warm(pool(), whole_item, 1);
  outside().execute(add_column);
  pool().transaction({.retries = 1}, [&] {
    add(2);
    EXPECT_EQ(pool().query_value<WiderItem>(whole_item, 1), WiderItem(1, "item 1", 5));
  });
  EXPECT_EQ(committed(), Ids({1, 2}));
}

CONFORMANCE(StatementCache, AStaleWriteRunsOnce, &Dialect::has_returning) {
  constexpr const char* append =
      "INSERT INTO lumapool_item (id) SELECT max(id) + ? FROM lumapool_item RETURNING *";
  create_items({0});
  warm(pool(), append, 1);
  outside().execute(add_column);
  EXPECT_EQ(pool().query(append, 1).begin()->get<int>("stock"), 5);
  EXPECT_EQ(committed().back(), warm_runs + 1);
}

CONFORMANCE(StatementCache, AStatementThatFailedWorksOnceItsTableIsThere) {
  EXPECT_ERROR(SyntaxError, "lumapool_item", pool().execute(name_of, 1));
  create_items({1});
  warm(pool(), name_of, 1);
  outside().execute("DROP TABLE lumapool_item");
  EXPECT_ERROR(SyntaxError, "lumapool_item", pool().execute(name_of, 1));
  create_items({1});
  EXPECT_EQ(pool().query_value<std::string>(name_of, 1), "item 1");
}

CONFORMANCE(StatementCache, ATemporaryTableHidesTheRealOneUntilTheReset) {
  create_items({1});
  {
    Lease lease = pool().acquire();
    warm(lease, name_of, 1);
    lease.execute("CREATE TEMPORARY TABLE lumapool_item (id INTEGER, name INTEGER)");
    lease.execute("INSERT INTO lumapool_item VALUES (1, 77)");
    EXPECT_EQ(lease.query_value<std::string>(name_of, 1), "77");
    warm(lease, name_of, 1);
  }
  EXPECT_EQ(pool().query_value<std::string>(name_of, 1), "item 1");
}

CONFORMANCE(StatementCache, FollowsTheSearchPath, Speaks::postgres) {
  create_items({1});
  clean_up_with("DROP SCHEMA lumapool_other CASCADE");
  outside().execute(
      "CREATE SCHEMA lumapool_other; "
      "CREATE TABLE lumapool_other.lumapool_item AS SELECT 1 AS id, 77 AS name");
  {
    Lease lease = pool().acquire();
    warm(lease, name_of, 1);
    lease.execute("SET search_path = lumapool_other");
    EXPECT_EQ(lease.query_value<std::string>(name_of, 1), "77");
    warm(lease, name_of, 1);
  }
  EXPECT_EQ(pool().query_value<std::string>(name_of, 1), "item 1");
}

CONFORMANCE(StatementCache, FollowsUse, Speaks::mariadb) {
  create_items({1});
  clean_up_with("DROP DATABASE lumapool_other");
  outside().execute(
      "CREATE DATABASE lumapool_other; "
      "CREATE TABLE lumapool_other.lumapool_item AS SELECT 1 AS id, 77 AS name");
  {
    Lease lease = pool().acquire();
    warm(lease, name_of, 1);
    lease.execute("USE lumapool_other");
    EXPECT_EQ(lease.query_value<std::string>(name_of, 1), "77");
    warm(lease, name_of, 1);
  }
  EXPECT_EQ(pool().query_value<std::string>(name_of, 1), "item 1");
}

CONFORMANCE(StatementCache, SurvivesABorrowerWhoDeallocates, Speaks::postgres) {
  create_items({1});
  for (const char* wipe : {"DEALLOCATE ALL", "DISCARD ALL"}) {
    Lease lease = pool().acquire();
    warm(lease, name_of, 1);
    lease.execute(wipe);
    EXPECT_EQ(lease.query_value<std::string>(name_of, 1), "item 1") << wipe;
  }
}

// Its error is the one that a stale statement gives, but it comes after a committed write.
CONFORMANCE(StatementCache, ABlockThatMissesItsOwnStatementRunsOnce, &Dialect::count_prepared) {
  create_table("lumapool_value", "v INTEGER");
  const char* block = dialect.speaks == Speaks::postgres
                          ? "DO $$BEGIN INSERT INTO lumapool_value VALUES (1); COMMIT;"
                            " EXECUTE 'EXECUTE missing'; END$$"
                          : "BEGIN NOT ATOMIC INSERT INTO lumapool_value VALUES (1);"
                            " EXECUTE missing; END";
  EXPECT_ERROR(SqlError, "missing", pool().execute(block));
  EXPECT_EQ(outside().query_value<int>("SELECT count(*) FROM lumapool_value"), 1);
}

}  // namespace
}  // namespace lumapool::conformance
