// unknown_product_test.cc: the plugin on a database that it knows only through ODBC's own calls.
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "drivers/odbc/tests/raw.h"
#include "tests/support/odbc_files.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;

Config acme() {
  use_private_odbc_files();
  return config_for(Login{
      "odbc:Driver=" + std::filesystem::absolute("drivers/odbc/tests/libacme.so").string() +
          ";Servername=127.0.0.1;Database=test;ConnSettings=SET client_encoding TO 'UTF8';Port=" +
          std::to_string(shared_postgres().port()),
      Server::username, Server::password});
}

class UnknownProduct : public testing::Test {
 protected:
  UnknownProduct() { pool.execute("CREATE TABLE acme (id bigint PRIMARY KEY, \"größe\" text)"); }
  void TearDown() override { pool.execute("DROP TABLE acme"); }
  static std::string committed() { return shared_postgres().admin("SELECT id FROM acme"); }

  Pool pool{acme()};
};

TEST_F(UnknownProduct, ValuesComeBackExactly) {
  using Record = std::tuple<std::string, std::int64_t, double, bool, Decimal, Blob, Date, TimeOfDay,
                            Timestamp, std::optional<int>>;
  std::string text;
  while (text.size() < 100'000) text += "a😀é";
  const Record record{text,
                      INT64_MIN,
                      0.1 + 0.2,
                      true,
                      Decimal("-12345678901234567890.123456"),
                      Blob(5000, std::byte{0x80}),
                      2024y / 2 / 29,
                      13h + 1us,
                      Timestamp(1'700'000'000'123'456us),
                      std::nullopt};
  for (int run = 0; run < 3; ++run) {
    const auto select = [&](const auto&... field) {
      return pool.query_value<Record>(
          "SELECT ?::text, ?::int8, ?::float8, ?::bool, ?::numeric, ?::bytea, ?::date, ?::time, "
          "?::timestamp, ?::int",
          field...);
    };
    EXPECT_TRUE(std::apply(select, record) == record);
  }
  EXPECT_THROW(pool.execute("SELECT ?::text", "\xff"), ConversionError);
}

TEST_F(UnknownProduct, ABatchGoesAsArraysAndFailsAsOne) {
  using Item = std::pair<int, std::optional<std::string>>;
  const std::vector<Item> items{{1, "😀"}, {2, std::nullopt}, {3, ""}, {4, "longer"}};
  EXPECT_EQ(pool.execute_batch("INSERT INTO acme VALUES (?, ?)", items), 4);
  EXPECT_EQ(pool.query_all<Item>("SELECT * FROM acme ORDER BY id"), items);
  EXPECT_EQ(pool.query("SELECT * FROM acme").column_names().at(1), "größe");
  EXPECT_THROW(pool.execute_batch("INSERT INTO acme (id) VALUES (?)", std::vector{5, 1, 6}),
               ConstraintError);
  EXPECT_EQ(committed(), "1\n2\n3\n4");
}

TEST_F(UnknownProduct, ATransactionEndsAndTakesItsSettingsWithIt) {
  constexpr const char* isolation = "SELECT current_setting('transaction_isolation')";
  pool.transaction({.isolation = Isolation::serializable}, [&] {
    EXPECT_EQ(pool.query_value<std::string>(isolation), "serializable");
    pool.execute("INSERT INTO acme VALUES (1)");
    EXPECT_EQ(committed(), "");
  });
  EXPECT_EQ(pool.query_value<std::string>(isolation), "read committed");
  EXPECT_THROW(pool.transaction([&] {
    pool.execute("INSERT INTO acme VALUES (2)");
    throw std::range_error("");
  }),
               std::range_error);
  pool.execute("INSERT INTO acme VALUES (3)");
  EXPECT_EQ(committed(), "1\n3");
}

TEST_F(UnknownProduct, WhatABorrowerLeavesIsUndoneOnTheSameConnection) {
  constexpr const char* state =
      "SELECT pg_backend_pid() || current_setting('transaction_isolation')";
  const auto fresh = pool.query_value<std::string>(state);
  {
    Lease lease = pool.acquire();
    set_attribute(odbc::handle(lease), SQL_ATTR_TXN_ISOLATION, SQL_TXN_SERIALIZABLE);
    set_attribute(odbc::handle(lease), SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
    run_raw(odbc::handle(lease), "INSERT INTO acme VALUES (1)");
  }
  {
    Lease lease = pool.acquire();
    run_raw(odbc::handle(lease), "BEGIN; INSERT INTO acme VALUES (2)");
  }
  pool.execute("INSERT INTO acme VALUES (3)");
  EXPECT_EQ(committed(), "3");
  EXPECT_EQ(pool.query_value<std::string>(state), fresh);
}

TEST_F(UnknownProduct, ALostConnectionIsKnownWhateverItsSqlstate) {
  Lease lease = pool.acquire();
  shared_postgres().kill_connections();
  EXPECT_THROW(lease.execute("SELECT 1"), ConnectionError);
}

}  // namespace
}  // namespace lumapool::test
