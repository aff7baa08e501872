// fingerprint_test.cc: fingerprints by example, and properties of the whole lexer on seeded input.
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "core/sql/lexer/tests/invariants.h"

namespace lumapool::detail {
namespace {

using Texts = std::initializer_list<const char*>;

void expect(Dialect dialect, std::string_view expected, Texts texts) {
  for (const char* text : texts) EXPECT_EQ(fingerprint(text, dialect), expected) << text;
}

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

TEST(Fingerprint, IsReadableSqlInOneSpelling) {
  for (const Dialect dialect : dialects) {
    expect(
        dialect, "SELECT t.a, count(*) FROM t WHERE b IS NOT NULL AND c - ? >= ? LIMIT ?",
        {"select t.a,COUNT( * )from T where b is not null and c-1>=-2 limit 5;",
         "/* a */ SELECT t . a , count(*)\nFROM t WHERE b IS NOT NULL AND c - -1 >= :x LIMIT :y"});
    expect(dialect, "DELETE FROM t WHERE a IN (?) OR (a, b) IN ((?, ?))",
           {"DELETE FROM t WHERE a IN (1) OR (a, b) IN ((1, 2))",
            "DELETE FROM t WHERE a IN ('a', -2, NULL) OR (a, b) IN ((1, 2), (3, 4), (?, ?))"});
    expect(dialect, "INSERT INTO t (a, b) VALUES (?, now()) RETURNING a",
           {"INSERT INTO t(a, b) VALUES (NULL, now()) RETURNING a",
            "INSERT INTO t (a, b) VALUES (1, now()), (2, (3)), (4, DEFAULT) RETURNING a"});
    expect(dialect, "SELECT a IN (b, c, ?), f(?, ?)", {"SELECT a IN (b, c, 1), f(1, 2)"});
    expect(dialect, "SELECT a IN (?, b)", {"SELECT a IN (1, b)", "SELECT a IN (1, 2, b, 3)"});
  }
  expect(postgres, "SELECT \"A\" ->> ?, ARRAY[?::int], a[?]",
         {"SELECT \"A\"->>'b', array[1::int, 2::int], a[1]"});
}

TEST(Fingerprint, ShowsNoLiteralInAnySpelling) {
  for (const Dialect dialect : dialects) {
    expect(dialect, "SELECT ?",
           {"SELECT 7", "SELECT -7.5e-7", "SELECT +.7", "SELECT 7.", "SELECT 0xFF", "SELECT 7_000",
            "SELECT 'it''s'", "SELECT N'a'", "SELECT x'FF'", "SELECT 'a'\n'b'", "SELECT true",
            "SELECT - -7", "SELECT ? -- secret"});
  }
  expect(postgres, "SELECT ?",
         {"SELECT $$a$$", "SELECT $x$a$x$", R"(SELECT E'\'a')", "SELECT U&'a'"});
  expect(mysql, "SELECT ?", {"SELECT \"a\"", "SELECT _utf8'a'", "SELECT /*! 'a', */ 1 # b"});
  expect(standard, "SELECT ?", {"SELECT q'[it's]'", "SELECT $7.50"});
  expect(
      sqlite, R"(SELECT "a", "t"."b" FROM "t" WHERE "c" = ? AND d IN (?) AND e LIKE lower(?))",
      {R"(SELECT "a", "t"."b" FROM "t" WHERE "c" = "x" AND d IN ("y", "z") AND e LIKE lower("w"))"});
  expect(sqlite, R"(INSERT INTO "t" ("a", "b") VALUES (?, ?))",
         {R"(INSERT INTO "t"("a", "b") VALUES ("x", "y"))"});
  expect(sqlite, R"(UPDATE "t" SET "a" = ?, "b" = ?)", {R"(UPDATE "t" SET "a" = "x", "b" = "y")"});
}

TEST(Fingerprint, ShowsNoPassword) {
  expect(postgres, "ALTER role a password ?",
         {"ALTER ROLE a PASSWORD 'b'", "ALTER ROLE a PASSWORD \"b\""});
  expect(mysql, "CREATE user ? @? IDENTIFIED BY ?", {"CREATE USER 'a'@'b' IDENTIFIED BY \"c\""});
  expect(standard, "CREATE user a IDENTIFIED BY ?",
         {"CREATE USER a IDENTIFIED BY tiger", "CREATE USER a IDENTIFIED BY \"b\" REPLACE c"});
  expect(sqlite, "PRAGMA KEY = ?", {"PRAGMA key = tiger", "PRAGMA key = \"tiger\""});
  expect(postgres, "SET app.tenant TO ?", {"SET app.tenant TO acme"});
}

TEST(Fingerprint, IsOpaqueWhereQuotesAreInDoubt) {
  for (const Dialect dialect : dialects) {
    expect(dialect, "(unreadable SQL)",
           {"SELECT 'it's secret'", "SELECT 'it's Bob's'", "SELECT \x01"});
  }
  expect(mysql, "(unreadable SQL)", {"SELECT /*! 'a*/ secret /*' */"});
}

TEST(Fingerprint, IsCutBetweenCharactersAndAfterFolding) {
  const std::string cut = fingerprint("SELECT a" + repeated("é", 5000), postgres);
  EXPECT_EQ(cut, "SELECT a" + repeated("é", 506) + "...");
  EXPECT_EQ(fingerprint("SELECT a IN (1" + repeated(", 2", 50'000) + ") FROM t", postgres),
            "SELECT a IN (?) FROM t");
}

class Property : public testing::Test {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string any_of(Texts texts) { return texts.begin()[below(texts.size())]; }

  std::string noise() {
    std::string text;
    for (std::size_t n = below(12); n > 0; --n) {
      text +=
          any_of({"'",   "\"", "`",      "\\",    "?",       "??",   ":a",       "$1",
                  "$$",  ";",  "--",     "/*",    "*/",      "/*!",  "#",        "(",
                  ")",   "[",  "]",      ",",     " ",       "\n",   "é",        "1e",
                  "@",   ".",  "secret", " END ", " BEGIN ", " IN ", " VALUES ", "CREATE TRIGGER ",
                  "SET "});
    }
    return text;
  }

  std::string literal(Dialect dialect) {
    if (below(3) == 0) return any_of({"", "-"}) + std::to_string(random_()) + any_of({"", ".5e-3"});
    std::string text = "'";
    for (const char c : noise()) {
      text.append(c == '\'' || (c == '\\' && dialect.backslash_escapes) ? 2 : 1, c);
    }
    return text + "'";
  }

  // Spells each ? as a literal, each * as a list of them, and each space and letter anyhow.
  std::string disguise(std::string_view shape, Dialect dialect) {
    std::string text;
    for (const char c : shape) {
      if (c == '?' || c == '*') {
        text += literal(dialect);
        while (c == '*' && below(3) > 0) text += "," + literal(dialect);
      } else if (c == ' ') {
        text += any_of({" ", "\t\n", " /* ';? */ ", " -- ';?\n"});
      } else {
        text += c >= 'A' && c <= 'Z' && below(2) == 0 ? static_cast<char>(c - 'A' + 'a') : c;
      }
    }
    return text;
  }

 private:
  std::mt19937 random_{20270102};
};

TEST_F(Property, LiteralsCommentsAndCaseChangeNothing) {
  for (int round = 0; round < 2000; ++round) {
    const Dialect dialect = dialects[below(dialects.size())];
    const std::string text = disguise("UPDATE t SET a = ? WHERE b IN (*) AND c < ?", dialect);
    ASSERT_EQ(fingerprint(text, dialect), "UPDATE t SET a = ? WHERE b IN (?) AND c < ?") << text;
    const Analysis analysis = analyze(text, dialect, {});
    ASSERT_EQ(analysis.statements.size(), 1) << text;
    ASSERT_EQ(analysis.statements[0].sql, text);
    ASSERT_EQ(analysis.argument_count, 0) << text;
    ASSERT_EQ(analysis.statements[0].state, StateEffect::none) << text;
  }
}

TEST_F(Property, InvariantsHoldOnNoise) {
  for (int round = 0; round < 10'000; ++round) {
    const std::string text = noise();
    ASSERT_EQ(broken_invariant(text, dialects[below(dialects.size())]), "") << text;
  }
}

// Recursion would overflow the stack on these, and a quadratic step would take hours.
TEST_F(Property, LongAndDeepTextIsRead) {
  for (const char* piece : {"(", "/*", "f(", ", a(b", "set_config(", "IN (", "BEGIN ", "$a", "a.",
                            ";CREATE FUNCTION ", "e''\n", "-"}) {
    for (const Dialect dialect : {postgres, mysql}) {
      EXPECT_EQ(broken_invariant("SELECT " + repeated(piece, 30'000), dialect), "") << piece;
    }
  }
  const std::string huge = "SELECT '" + std::string(std::size_t{64} << 20, ';') + "', ?";
  EXPECT_EQ(analyze(huge, sqlite, {}).statements.at(0).placeholders.at(0), huge.size() - 1);
}

}  // namespace
}  // namespace lumapool::detail
