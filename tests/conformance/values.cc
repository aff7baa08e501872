// values.cc: every type comes back from the database as it went in.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "tests/conformance/case.h"
#include "tests/conformance/foreign_process.h"

namespace lumapool {
void PrintTo(const Decimal& number, std::ostream* out) {
  *out << number.str();
}  // NOLINT(*-naming)
}  // namespace lumapool

namespace lumapool::conformance {
namespace {

using namespace std::chrono;
using namespace std::string_literals;
using Random = std::mt19937_64;

constexpr std::size_t huge = 64 << 20;

std::int64_t between(Random& random, std::int64_t least, std::int64_t most) {
  return std::uniform_int_distribution(least, most)(random);
}

/// The edge cases, followed by values from a fixed seed.
template <typename T, typename Make>
std::vector<T> and_random(std::vector<T> values, const Make& make) {
  Random random(values.size());
  for (int i = 0; i < 40; ++i) values.push_back(make(random));
  return values;
}

double random_double(Random& random) {
  const double any = std::bit_cast<double>(random());
  return std::isnormal(any) ? any : 1.0;
}

std::string random_text(Random& random) {
  constexpr std::array pieces{"a",  "Z",  " ", "'", "\"", "\\", "?",  ":x", "$1", "%", ";",
                              "--", "/*", "{", "}", "\n", "\r", "\t", "é",  "語", "😀"};
  std::string text;
  for (auto n = between(random, 0, 300); n > 0; --n) text += pieces.at(random() % pieces.size());
  return text;
}

Blob random_blob(Random& random, std::size_t size) {
  Blob blob(size);
  for (std::byte& byte : blob) byte = static_cast<std::byte>(random());
  return blob;
}

sys_days random_day(Random& random) {
  constexpr sys_days first = 1000y / 1 / 1;
  constexpr sys_days last_day = 9999y / 12 / 31;
  return first + days(between(random, 0, (last_day - first).count()));
}

TimeOfDay random_time(Random& random) {
  return TimeOfDay(between(random, 0, TimeOfDay(24h).count() - 1));
}

/// Characters of 1 to 4 bytes, so that a driver's buffers end inside some.
std::string multibyte_text(std::size_t characters) {
  constexpr std::array pieces{"é", "a", "語", "😀", "b"};
  std::string text;
  for (std::size_t i = 0; i < characters; ++i) text += pieces.at(i % pieces.size());
  return text;
}

/// Stores the values and a NULL, singly and then as a batch, and reads them back both ways.
template <typename T>
void expect_round_trips(Pool& pool, const std::vector<T>& values) {
  constexpr const char* insert = "INSERT INTO lumapool_value VALUES (?, ?)";
  constexpr const char* select = "SELECT v FROM lumapool_value ORDER BY id";
  std::vector<std::pair<std::size_t, std::optional<T>>> rows{{0, std::nullopt}};
  for (const T& value : values) rows.emplace_back(rows.size(), value);
  const auto expect_stored = [&](const std::vector<std::optional<T>>& stored, const char* how) {
    ASSERT_EQ(stored.size(), rows.size()) << how;
    for (const auto& [id, value] : rows) ASSERT_EQ(stored[id], value) << how << ", value " << id;
  };

  pool.transaction([&] {
    for (const auto& [id, value] : rows) pool.execute(insert, id, value);
  });
  expect_stored(pool.query_all<std::optional<T>>(select), "stored singly");

  pool.execute("DELETE FROM lumapool_value");
  pool.execute_batch(insert, rows);
  std::vector<std::optional<T>> streamed;
  for (const Row& row : pool.query(select)) streamed.push_back(row.get<std::optional<T>>(0));
  expect_stored(streamed, "stored as a batch and streamed");
}

CONFORMANCE(Values, Booleans) {
  create_table("lumapool_value", "id INTEGER, v BOOLEAN");
  expect_round_trips<bool>(pool(), {true, false});
  EXPECT_EQ(pool().query_value<int>("SELECT id FROM lumapool_value WHERE v = ?", false), 2);
}

CONFORMANCE(Values, Integers) {
  using Limits = std::numeric_limits<std::int64_t>;
  create_table("lumapool_value", "id INTEGER, v BIGINT");
  expect_round_trips(pool(), and_random<std::int64_t>(
                                 {0, -1, 1LL << 31, (1LL << 53) + 1, Limits::min(), Limits::max()},
                                 [](Random& random) {
                                   const auto any = static_cast<std::int64_t>(random());
                                   return any >> between(random, 0, 63);
                                 }));
}

CONFORMANCE(Values, EnumsAreTheirNumbers) {
  const auto expect_numbers = [&]<typename Underlying>(Underlying /*of this type*/) {
    enum class Enum : Underlying { zero };
    using Limits = std::numeric_limits<Underlying>;
    create_table("lumapool_value", "id INTEGER, v BIGINT");
    expect_round_trips<Enum>(pool(), {Enum::zero, Enum{Limits::min()}, Enum{Limits::max()}});
    constexpr std::int64_t most = Limits::max();
    EXPECT_EQ(pool().query_value<std::int64_t>("SELECT max(v) FROM lumapool_value"), most);
    EXPECT_ERROR(ConversionError, "",
                 pool().query_value<Enum>("SELECT max(v) + 1 FROM lumapool_value"));
  };
  std::apply([&](auto... underlying) { (expect_numbers(underlying), ...); },
             std::tuple<char, char32_t, bool, int>());
}

CONFORMANCE(Values, UnsignedIntegersBeyondTheSignedRange) {
  create_table("lumapool_value", "id INTEGER, v {decimal}");
  expect_round_trips<std::uint64_t>(pool(), {0, 1ULL << 63, ~0ULL});
}

CONFORMANCE(Values, DoublesThatFifteenDigitsSpell) {
  create_table("lumapool_value", "id INTEGER, v DOUBLE PRECISION");
  expect_round_trips<double>(pool(), {0.0, 0.1, -2.5, 3.0, 1e-7, 123456789.012345, 1e100});
}

CONFORMANCE(Values, DoublesToTheLastBit) {
  using Limits = std::numeric_limits<double>;
  create_table("lumapool_value", "id INTEGER, v DOUBLE PRECISION");
  expect_round_trips(pool(), and_random<double>({0.1 + 0.2, 1.0 / 3, Limits::max(), Limits::min()},
                                                random_double));
}

CONFORMANCE(Values, InfinitiesAndNan, Speaks::postgres) {
  create_table("lumapool_value", "id INTEGER, v DOUBLE PRECISION");
  expect_round_trips<double>(pool(), {HUGE_VAL, -HUGE_VAL});
  EXPECT_TRUE(std::isnan(pool().query_value<double>("SELECT ?::float8", std::nan(""))));
}

CONFORMANCE(Values, Decimals) {
  create_table("lumapool_value", "id INTEGER, v {decimal}");
  expect_round_trips(
      pool(), and_random<Decimal>({Decimal("0"), Decimal("-0.0000000001"), Decimal("12.50"),
                                   Decimal("9999999999999999999999999999.9999999999")},
                                  [](Random& random) {
                                    const auto whole = static_cast<std::int64_t>(random());
                                    return Decimal(
                                        fmt::format("{}.{:09}", whole, random() % 1'000'000'000));
                                  }));
}

CONFORMANCE(Values, Text) {
  create_table("lumapool_value", "id INTEGER, v {text}");
  expect_round_trips(
      pool(), and_random<std::string>({"", " ", "trailing  ", "NULL", "007", "1e3", "C:\\", "\\x41",
                                       "'); DROP TABLE lumapool_value; --", "\xEF\xBB\xBFmarked"},
                                      random_text));
}

CONFORMANCE(Values, TextWithANulIsKeptWholeOrRefused) {
  create_table("lumapool_value", "v {text}");
  const std::string text = "before\0after"s;
  try {
    pool().execute("INSERT INTO lumapool_value VALUES (?)", text);
  } catch (const Error&) {
    EXPECT_EQ(pool().query_value<int>("SELECT count(*) FROM lumapool_value"), 0);
    return;
  }
  EXPECT_EQ(pool().query_value<std::string>("SELECT v FROM lumapool_value"), text);
}

CONFORMANCE(Values, Blobs) {
  const auto bytes = [](std::string_view text) {
    const auto view = std::as_bytes(std::span(text));
    return Blob(view.begin(), view.end());
  };
  create_table("lumapool_value", "id INTEGER, v {blob}");
  expect_round_trips(
      pool(), and_random<Blob>({{}, Blob(3), bytes("\\x41"), bytes("X'41'"), bytes("\xff\xfe'")},
                               [](Random& random) { return random_blob(random, random() % 600); }));
}

CONFORMANCE(Values, Dates) {
  create_table("lumapool_value", "id INTEGER, v DATE");
  expect_round_trips(pool(), and_random<Date>({1970y / 1 / 1, 1969y / 12 / 31, 2024y / 2 / 29,
                                               1582y / 10 / 10, 9999y / 12 / 31},
                                              random_day));
}

CONFORMANCE(Values, Times) {
  create_table("lumapool_value", "id INTEGER, v {time}");
  expect_round_trips(pool(),
                     and_random<TimeOfDay>({0us, 1us, 13h + 45min, 24h - 1us}, random_time));
}

CONFORMANCE(Values, Timestamps) {
  create_table("lumapool_value", "id INTEGER, v {timestamp}");
  expect_round_trips(pool(), and_random<Timestamp>({Timestamp(0us), Timestamp(-1us),
                                                    sys_days(2038y / 1 / 19) + 4h + 500ms},
                                                   [](Random& random) {
                                                     const sys_days day = random_day(random);
                                                     return day + random_time(random);
                                                   }));
}

CONFORMANCE(Values, AnInstantIsTheSameInEverySessionZone, Speaks::postgres) {
  create_table("lumapool_value", "v timestamptz");
  config.connection_init_sql = "SET TIME ZONE 'Asia/Kolkata'";
  const Timestamp noon = sys_days(2024y / 7 / 1) + 12h;
  for (int i = 0; i < warm_runs; ++i) pool().execute("INSERT INTO lumapool_value VALUES (?)", noon);
  EXPECT_EQ(pool().query_value<int>(
                "SELECT count(*) FROM lumapool_value WHERE v = '2024-07-01 12:00:00+00'"),
            warm_runs);
  constexpr const char* latest = "SELECT max(v) FROM lumapool_value";
  EXPECT_EQ(outside().query_value<Timestamp>(latest), noon);
  if (has(Can::read_offsets)) {
    EXPECT_EQ(pool().query_value<Timestamp>(latest), noon);
  } else {
    EXPECT_ERROR(ConversionError, "time zone", pool().query_value<Timestamp>(latest));
  }
}

CONFORMANCE(Values, NoneDependsOnTheProcessLocaleOrTimeZone) {
  using Record = std::tuple<double, std::int64_t, Decimal, std::string, Date, TimeOfDay, Timestamp>;
  constexpr const char* select = "SELECT * FROM lumapool_value";
  // Clocks in the foreign zone skip from 02:00 to 03:00 on this day.
  const Record record{1234.5,
                      1234567,
                      Decimal("1234.25"),
                      "grüße",
                      2024y / 3 / 31,
                      2h + 30min,
                      sys_days(2024y / 3 / 31) + 2h + 30min};
  create_table("lumapool_value",
               "r DOUBLE PRECISION, i BIGINT, n {decimal}, s {text}, d DATE, t {time}, "
               "ts {timestamp}");
  {
    const ForeignProcess abroad;
    std::apply(
        [&](const auto&... field) {
          pool().execute("INSERT INTO lumapool_value VALUES (?, ?, ?, ?, ?, ?, ?)", field...);
        },
        record);
    EXPECT_EQ(pool().query_value<Record>(select), record);
    EXPECT_EQ(pool().query_value<int>("SELECT count(*) FROM lumapool_value "
                                      "WHERE r = 1234.5 AND ts = '2024-03-31 02:30:00'"),
              1);
    EXPECT_EQ(pool().query_value<std::string>("SELECT r FROM lumapool_value"), "1234.5");
    pool().close();
  }
  EXPECT_EQ(outside().query_value<Record>(select), record);
}

CONFORMANCE(Values, LongTextIsWholeFromAColumnAndFromAnExpression) {
  create_table("lumapool_value", "id INTEGER, v {text}");
  for (const int length : {255, 256, 1025, 4096, 8191, 1'000'000}) {
    const std::string text = multibyte_text(length);
    pool().execute("INSERT INTO lumapool_value VALUES (?, ?)", length, text);
    const auto [column, expression] = pool().query_value<std::pair<std::string, std::string>>(
        "SELECT v, coalesce(v, '') FROM lumapool_value WHERE id = ?", length);
    EXPECT_TRUE(column == text) << length << " characters came as " << column.size() << " bytes";
    EXPECT_TRUE(expression == text) << length << " came as " << expression.size() << " bytes";
  }
}

/// `piece` over and over. Its length should be odd, so that no lost or doubled buffer hides.
template <typename Bytes>
void expect_huge_round_trip(Pool& pool, const Bytes& piece) {
  Bytes value = piece;
  while (value.size() < huge) value.insert(value.end(), piece.begin(), piece.end());
  pool.execute("INSERT INTO lumapool_value VALUES (?)", value);
  const auto stored = pool.query_value<Bytes>("SELECT v FROM lumapool_value");
  ASSERT_EQ(stored.size(), value.size());
  EXPECT_EQ(std::memcmp(stored.data(), value.data(), value.size()), 0);
}

CONFORMANCE(Values, TextOf64MiB) {
  create_table("lumapool_value", "v {text}");
  expect_huge_round_trip(pool(), multibyte_text(5005));
}

CONFORMANCE(Values, BlobOf64MiB) {
  Random random(1);  // NOLINT(cert-msc*): the same bytes each time.
  create_table("lumapool_value", "v {blob}");
  expect_huge_round_trip(pool(), random_blob(random, 10007));
}

}  // namespace
}  // namespace lumapool::conformance
