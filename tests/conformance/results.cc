// results.cc: streamed rows, several results, and results that outlive their time.
#include <algorithm>
#include <numeric>
#include <set>

#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

using Names = std::vector<std::string>;

Ids first_column(Rows& rows) {
  Ids ids;
  for (const Row& row : rows) ids.push_back(row.get<std::int64_t>(0));
  return ids;
}

Ids counting(int first, int last) {
  Ids ids(last - first + 1);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

CONFORMANCE(Results, ColumnsHaveNamesAndPositions) {
  create_items({1});
  Rows rows = pool().query("SELECT id, name AS größe, NULL AS gap FROM lumapool_item");
  EXPECT_EQ(rows.column_names(), Names({"id", "größe", "gap"}));
  const Row& row = *rows.begin();
  EXPECT_EQ(row.size(), 3);
  EXPECT_EQ(row.get<std::string_view>("größe"), "item 1");
  EXPECT_EQ(row.get<int>("ID"), 1);
  EXPECT_EQ(row.get<int>(0), 1) << "a cell can be read twice, and out of order";
  EXPECT_TRUE(row.is_null(2));
  EXPECT_ERROR(UsageError, "colour", row.get<int>("colour"));
  EXPECT_ERROR(UsageError, "3", row.get<int>(3));
}

CONFORMANCE(Results, SqlAndMessagesAreUtf8) {
  EXPECT_EQ(pool().query_value<std::string>("SELECT 'é 漢 😀'"), "é 漢 😀");
  EXPECT_ERROR(SyntaxError, "lumapool_é漢", pool().execute("SELECT * FROM lumapool_é漢"));
}

CONFORMANCE(Results, AnEmptyOneStillNamesItsColumns) {
  create_items();
  Rows rows = pool().query("SELECT id, name FROM lumapool_item");
  EXPECT_EQ(rows.column_names(), Names({"id", "name"}));
  EXPECT_EQ(first_column(rows), Ids{});
}

CONFORMANCE(Results, RowsOwnTheirLease) {
  for (const bool through_lease : {false, true}) {
    Rows rows = through_lease ? pool().acquire().query(series(5000)) : pool().query(series(5000));
    EXPECT_EQ(pool().stats().active, 1);
    EXPECT_TRUE(first_column(rows) == counting(1, 5000));
  }
}

CONFORMANCE(Results, ParametersNeedNotOutliveTheCall) {
  create_items({1, 2, 3});
  std::string name(100, 'x');
  Rows rows = pool().query("SELECT id FROM lumapool_item WHERE name < ? ORDER BY id", name);
  name.assign(100, 'a');
  EXPECT_EQ(first_column(rows), Ids({1, 2, 3}));
}

CONFORMANCE(Results, ASecondStatementFirstBuffersTheOpenOne) {
  create_items();
  Lease lease = pool().acquire();
  Ids seen;
  for (const Row& row : lease.query(series(3000, "n, 'text'"))) {
    if (seen.size() % 1000 == 1) add(lease, row.get<int>(0));
    seen.push_back(row.get<int>(0));
    ASSERT_EQ(row.get<std::string>(1), "text");
  }
  EXPECT_TRUE(seen == counting(1, 3000));
  EXPECT_EQ(committed(), Ids({2, 1002, 2002}));
}

CONFORMANCE(Results, AViewOfARowLastsThroughOtherStatements) {
  constexpr const char* insert = "INSERT INTO lumapool_item VALUES (?, ?)";
  create_items({1, 2});
  Lease lease = pool().acquire();
  for (const Row& row :
       lease.query("SELECT id, name FROM lumapool_item WHERE id < 9 ORDER BY id")) {
    const int id = row.get<int>(0);
    const auto name = row.get<std::string_view>(1);
    lease.execute(insert, id + 10, name);
    lease.execute(insert, id + 20, name);
    EXPECT_EQ(name, "item " + std::to_string(id));
  }
  EXPECT_EQ(lease.query_all<std::string>("SELECT name FROM lumapool_item WHERE id > 9 ORDER BY id"),
            Names({"item 1", "item 2", "item 1", "item 2"}));
}

CONFORMANCE(Results, NamesAndViewsOfEveryLengthAreRightInEveryRow) {
  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  std::string sql = "SELECT id";
  std::vector<std::pair<std::string, std::string>> columns;
  // Names of one length differ in a single letter, wherever it may stand.
  for (std::size_t size = 1; size < 20; ++size) {
    for (const std::size_t odd : std::set{std::size_t{0}, size / 2, size - 1}) {
      const auto& [name, value] = columns.emplace_back(std::string(size, 'x').replace(odd, 1, "y"),
                                                       letters.substr(columns.size() % 7, size));
      sql.append(", '").append(value).append("' AS ").append(name);
    }
  }
  create_items({1, 2, 3, 4, 5, 6});
  Lease lease = pool().acquire();
  for (const Row& row : lease.query(sql + " FROM lumapool_item ORDER BY id")) {
    const int id = row.get<int>(0);
    if (id % 2 == 1) std::ranges::reverse(columns);
    std::vector<std::string_view> views;
    views.reserve(columns.size());
    for (const auto& [name, value] : columns) views.push_back(row.get<std::string_view>(name));
    if (id == 4) lease.execute("SELECT 1");
    for (std::size_t i = 0; i < views.size(); ++i) ASSERT_EQ(views[i], columns[i].second) << id;
  }
}

CONFORMANCE(Results, AStatementCanRunInsideItsOwnLoop) {
  constexpr const char* above = "SELECT id FROM lumapool_item WHERE id > ? ORDER BY id";
  create_items({1, 2, 3});
  Lease lease = pool().acquire();
  Ids pairs;
  for (const Row& outer : lease.query(above, 0)) {
    for (const Row& inner : lease.query(above, outer.get<int>(0))) {
      pairs.push_back((outer.get<int>(0) * 10) + inner.get<int>(0));
    }
  }
  EXPECT_EQ(pairs, Ids({12, 13, 23}));
}

CONFORMANCE(Results, BufferingLosesNoError) {
  Lease lease = pool().acquire();
  EXPECT_ERROR(SqlError, "", [&] {
    Rows rows = lease.query(query_that_fails_late());
    lease.execute("SELECT 1");
    first_column(rows);
  }());
}

CONFORMANCE(Results, AStreamedWriteCompletesBeforeItsFirstRow, &Dialect::has_returning) {
  create_items();
  Rows rows = pool().query("INSERT INTO lumapool_item (id) VALUES (1), (2), (3) RETURNING id");
  ASSERT_FALSE(rows.begin() == Rows::end());
  EXPECT_EQ(committed(), Ids({1, 2, 3}));
  EXPECT_EQ(first_column(rows), Ids({1, 2, 3}));
}

CONFORMANCE(Results, AWriteRunsEvenIfNoRowIsRead) {
  create_items();
  static_cast<void>(pool().query("INSERT INTO lumapool_item (id) VALUES (1)"));
  EXPECT_EQ(committed(), Ids{1});
}

CONFORMANCE(Results, AThrowAmidTheRowsLeavesNoneForTheNextBorrower) {
  EXPECT_ERROR(Interruption, "", [&] {
    for (const Row& row : pool().query(series(100'000))) {
      if (row.get<int>(0) == 1) throw Interruption();
    }
  }());
  EXPECT_EQ(pool().query_value<int>("SELECT 42"), 42);
}

CONFORMANCE(Results, DroppingOneEarlyHarmsNeitherLeaseNorTransaction) {
  create_items();
  pool().transaction([&](Lease& lease) {
    add(lease, 1);
    EXPECT_EQ(lease.query(series(20'000)).begin()->get<int>(0), 1);
    add(lease, 2);
    EXPECT_EQ(lease.query(series(20'000)).begin()->get<int>(0), 1);
  });
  EXPECT_EQ(committed(), Ids({1, 2}));
}

CONFORMANCE(Results, AFailureInDroppedRowsIsNotTheNextStatements) {
  Lease lease = pool().acquire();
  swallows<SqlError>([&] { return lease.query(query_that_fails_late()); });  // If it buffers.
  EXPECT_EQ(lease.query_value<int>("SELECT 42"), 42);
}

CONFORMANCE(Results, OneLeftOpenHoldsNoLockAfterTheReturn) {
  create_items({1, 2, 3});
  Lease lease = pool().acquire();
  Rows rows = lease.query("SELECT id FROM lumapool_item");
  rows.begin();
  lease.release();
  outside().execute("ALTER TABLE lumapool_item ADD COLUMN colour INTEGER");
  EXPECT_EQ(pool().query_value<int>("SELECT count(colour) FROM lumapool_item"), 0);
}

CONFORMANCE(Results, UsingOneAfterItsLeaseIsAnError) {
  Lease lease = pool().acquire();
  Rows rows = lease.query(series(1000));
  auto position = rows.begin();
  const Row kept = *position;
  lease.release();

  Lease next = pool().acquire();
  Rows others = next.query(series(3, "n + 100"));
  EXPECT_ERROR(UsageError, "", kept.get<int>(0));
  EXPECT_ERROR(UsageError, "", ++position);
  EXPECT_ERROR(UsageError, "", rows.next_result());
  EXPECT_ERROR(UsageError, "", lease.execute("SELECT 1"));
  EXPECT_EQ(first_column(others), Ids({101, 102, 103}));
}

CONFORMANCE(Results, UsingOneAfterItsTransactionIsAnError) {
  Rows rows = pool().transaction([&] { return pool().query(series(1000)); });
  EXPECT_ERROR(UsageError, "", first_column(rows));
}

CONFORMANCE(Results, UsingARowAfterTheNextIsAnError) {
  std::vector<Row> kept;
  for (const Row& row : pool().query(series(2))) {
    kept.push_back(row);
    if (kept.size() == 2) {
      EXPECT_ERROR(UsageError, "", kept.front().get<int>(0));
    }
  }
  ASSERT_EQ(kept.size(), 2);
  EXPECT_ERROR(UsageError, "", kept.back().get<int>(0));
}

CONFORMANCE(Results, AScriptYieldsOneForEachQuery) {
  Rows rows = pool().query(series(2) + ";" + series(5000) + ";" + series(1, "n + 8 AS other"));
  EXPECT_EQ(first_column(rows), Ids({1, 2}));
  ASSERT_TRUE(rows.next_result());
  ASSERT_TRUE(rows.next_result()) << "unread rows are skipped";
  EXPECT_EQ(rows.column_names(), Names{"other"});
  EXPECT_EQ(first_column(rows), Ids{9});
  EXPECT_FALSE(rows.next_result());
}

CONFORMANCE(Results, AProcedureYieldsSeveral, Speaks::mariadb, Can::read_several_results) {
  clean_up_with("DROP PROCEDURE lumapool_report");
  outside().execute(
      "CREATE OR REPLACE PROCEDURE lumapool_report(n INT) BEGIN SELECT n; "
      "SELECT 1 FROM dual WHERE false; SELECT n + 1 AS a, 'x' AS b UNION SELECT n + 2, 'y'; END");
  Lease lease = pool().acquire();
  for (int n = 0; n < warm_runs; ++n) {
    Rows rows = lease.query("CALL lumapool_report(?)", n);
    EXPECT_EQ(first_column(rows), Ids{n});
    ASSERT_TRUE(rows.next_result());
    EXPECT_EQ(first_column(rows), Ids{});
    ASSERT_TRUE(rows.next_result());
    EXPECT_EQ(rows.column_names(), Names({"a", "b"}));
    EXPECT_EQ(first_column(rows), Ids({n + 1, n + 2}));
    EXPECT_FALSE(rows.next_result());
  }
  static_cast<void>(lease.query("CALL lumapool_report(1)"));
  EXPECT_EQ(lease.query_value<int>("SELECT 42"), 42);
}

CONFORMANCE(Results, AProceduresMayBeDroppedAtAnyOne, Speaks::mariadb, Can::read_several_results) {
  clean_up_with("DROP PROCEDURE lumapool_report");
  outside().execute(
      "CREATE OR REPLACE PROCEDURE lumapool_report() BEGIN SELECT 1; SELECT 2; SELECT 3; END");
  for (int skipped = 0; skipped < 3; ++skipped) {
    Rows rows = pool().query("CALL lumapool_report()");
    for (int result = 0; result < skipped; ++result) ASSERT_TRUE(rows.next_result());
    EXPECT_EQ(rows.begin()->get<int>(0), skipped + 1);
  }
  EXPECT_EQ(pool().query_value<int>("SELECT 42"), 42);
}

CONFORMANCE(Results, AProcedureThatFailsAfterAResultFails, Speaks::mariadb) {
  clean_up_with("DROP PROCEDURE lumapool_report");
  outside().execute(
      "CREATE OR REPLACE PROCEDURE lumapool_report() BEGIN SELECT 1; "
      "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'too late'; END");
  EXPECT_ERROR(SqlError, "too late", pool().execute("CALL lumapool_report()"));
  EXPECT_ERROR(SqlError, "too late", pool().query_value<int>("CALL lumapool_report()"));
  EXPECT_EQ(pool().query_value<int>("SELECT 42"), 42);
}

CONFORMANCE(Results, AProcedureYieldsItsOutParameters, Speaks::postgres) {
  clean_up_with("DROP PROCEDURE lumapool_twice");
  outside().execute(
      "CREATE OR REPLACE PROCEDURE lumapool_twice(INOUT n bigint) LANGUAGE sql AS 'SELECT n * 2'");
  EXPECT_EQ(pool().query_value<int>("CALL lumapool_twice(?)", 21), 42);
}

}  // namespace
}  // namespace lumapool::conformance
