// cells.cc: a cell is the right one and whole, whatever was read before it.
#include <array>
#include <random>

#include "tests/conformance/case.h"

namespace lumapool::conformance {
namespace {

using View = std::optional<std::string_view>;

// Its letters depend on `seed` and on their place, so that stale or shifted bytes show.
std::string text_of(std::size_t size, std::size_t seed) {
  std::string text(size, ' ');
  for (std::size_t i = 0; i < size; ++i) text[i] = static_cast<char>('a' + ((seed + i) % 23));
  return text;
}

CONFORMANCE(Results, ANameMeansTheSameColumnInWhateverOrderItIsAsked) {
  constexpr int several = -1;
  constexpr int none = -2;
  const std::vector<std::pair<std::string, int>> meanings{
      {"ab", 0},         {"AB", 1},         {"Ab", several}, {"id", 2},   {"ID", 2},
      {"twin", several}, {"TWIN", several}, {"Twin", 5},     {"a", none}, {"", none}};
  std::mt19937 random(1);  // NOLINT(cert-msc*): the same order each time.
  for (const Row& row : pool().query(series(
           50, R"(0 AS "ab", 1 AS "AB", 2 AS "id", 3 AS "twin", 4 AS "twin", 5 AS "Twin")"))) {
    for (int asked = 0; asked < 8; ++asked) {
      const auto& [name, column] = meanings[random() % meanings.size()];
      if (column >= 0) {
        ASSERT_EQ(row.get<int>(name), column) << name;
      } else {
        EXPECT_ERROR(UsageError, column == several ? "several" : "no column", row.get<int>(name));
      }
    }
  }
}

CONFORMANCE(Results, EachHasItsOwnNamesAndWidth) {
  const std::array<std::string, 3> queries{series(4, "'1' AS a, '2' AS b"),
                                           series(4, "n, n AS m, '2' AS b, 'x' AS x, '1' AS a"),
                                           series(4, "'2' AS b, '1' AS a")};
  const auto expect_cells = [](const Row& row) {
    const auto a = row.get<std::string_view>("a");
    EXPECT_EQ(row.get<std::string_view>("b"), "2");
    EXPECT_EQ(a, "1");
  };
  Lease lease = pool().acquire();
  for (const Row& outer : lease.query(queries[0])) {
    expect_cells(outer);
    std::optional<Row> earlier;
    int rows_read = 0;
    Rows script = lease.query(queries[0] + ";" + queries[1] + ";" + queries[2]);
    do {
      if (earlier) {
        EXPECT_ERROR(UsageError, "gone", earlier->get<std::string_view>("a"));
      }
      for (const Row& inner : script) {
        expect_cells(inner);
        expect_cells(outer);
        earlier = inner;
        ++rows_read;
      }
    } while (script.next_result());
    EXPECT_EQ(rows_read, 12);
  }
}

// The sizes lie around the ends of the library's and the drivers' buffers, and where MySQL's
// protocol takes more bytes for a length. ODBC binds the columns of a row as wide as this.
CONFORMANCE(Results, ViewsOfAWideRowAreWholeAtEverySizeAndBesideNulls) {
  constexpr const char* select =
      "SELECT id, t, b, u, t AS t2, b AS b2, u AS u2, t AS t3, b AS b3, u AS u3"
      " FROM lumapool_value WHERE id >= ? ORDER BY id";
  std::vector<std::size_t> sizes{65'535, 127, 128, 129, 65'536, 250, 251, 252, 254, 255, 256, 257};
  for (std::size_t size = 0; size < 20; ++size) sizes.push_back(size);
  create_table("lumapool_value", "id INTEGER, t {text}, b {blob}, u {text}");
  std::vector<std::array<std::optional<std::string>, 3>> stored;
  pool().transaction([&] {
    for (std::size_t id = 0; id < 3 * sizes.size(); ++id) {
      auto& cells = stored.emplace_back();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i != id % 3) cells.at(i) = text_of(sizes[id / 3], id + i);
      }
      const auto& [t, b, u] = cells;
      pool().execute("INSERT INTO lumapool_value VALUES (?, ?, ?, ?)", id, t,
                     b ? std::optional(std::as_bytes(std::span(*b))) : std::nullopt, u);
    }
  });

  Lease lease = pool().acquire();
  for (std::size_t run = 0; run < warm_runs; ++run) {
    std::size_t id = run;
    for (const Row& row : lease.query(select, id)) {
      ASSERT_EQ(row.get<std::size_t>(0), id);
      std::vector<View> views;
      for (std::size_t i = 1; i < row.size(); ++i) views.push_back(row.get<View>(i));
      if (run % 2 == 1 && id == 10 * run) lease.execute("SELECT 1");  // Buffers the rest.
      for (std::size_t i = 0; i < views.size(); ++i) {
        const View expected = stored.at(id).at(i % 3);
        ASSERT_TRUE(views[i] == expected && row.get<View>(i + 1) == expected)
            << "run " << run << ", row " << id << ", column " << i + 1;
      }
      ++id;
    }
    EXPECT_EQ(id, stored.size());
  }
}

CONFORMANCE(Results, AKeptWideRowFollowsItsColumnsFromTypeToType) {
  constexpr const char* select =
      "SELECT v, v, v, v, v, v, v, v, v FROM lumapool_value WHERE id = ?";
  const auto expect_reads = [&]<typename T>(const std::string& type, const T& value) {
    create_table("lumapool_value", "id INTEGER, v " + type);
    outside().execute("INSERT INTO lumapool_value VALUES (0, NULL), (1, ?)", value);
    for (int run = 1; run <= warm_runs; ++run) {
      Rows rows = pool().query(select, run % 2);
      const Row& row = *rows.begin();
      for (std::size_t column = 0; column < 9; ++column) {
        ASSERT_EQ(row.get<std::optional<T>>(column),
                  run % 2 == 1 ? std::optional(value) : std::nullopt)
            << type << ", run " << run;
      }
    }
  };
  expect_reads("INTEGER", 7);
  expect_reads("VARCHAR(3)", text_of(3, 0));
  expect_reads("VARCHAR(900)", text_of(900, 1));
  expect_reads("{blob}", Blob{std::byte{0xff}, std::byte{0}, std::byte{1}});
  expect_reads("{text}", text_of(300, 2));
  expect_reads("DOUBLE PRECISION", 0.25);
  expect_reads("BIGINT", std::int64_t{1} << 40);
  expect_reads("{timestamp}", Timestamp(std::chrono::microseconds(86'400'000'001)));
}

}  // namespace
}  // namespace lumapool::conformance
