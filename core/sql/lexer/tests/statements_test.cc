// statements_test.cc: placeholders, and the splitting of scripts.
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "core/sql/lexer/tests/invariants.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Texts = std::initializer_list<std::string>;

// The statements, joined by " | ", with each placeholder shown as <its argument>.
std::string read(std::string_view text, Dialect dialect) {
  std::string shown;
  for (AnalyzedStatement& statement : analyze(text, dialect, {}).statements) {
    for (std::size_t i = statement.placeholders.size(); i-- > 0;) {
      statement.sql.replace(statement.placeholders[i], 1,
                            "<" + std::to_string(statement.arguments[i]) + ">");
    }
    shown += (shown.empty() ? "" : " | ") + statement.sql;
  }
  return shown;
}

// Each is one statement without parameters, after which the lexer finds its way again.
void expect_whole(Dialect dialect, Texts statements) {
  const std::string separator = dialect.syntax == LUMAPOOL_SYNTAX_STANDARD ? "; " : " | ";
  for (const std::string& statement : statements) {
    EXPECT_EQ(read(statement + "; SELECT ?", dialect), statement + separator + "SELECT <0>");
  }
}

TEST(Placeholders, EveryKindBecomesAQuestionMark) {
  for (const Dialect dialect : dialects) {
    EXPECT_EQ(read("SELECT ?,?", dialect), "SELECT <0>,<1>");
    EXPECT_EQ(read("SELECT :b+:a_1, x=:b LIMIT:n", dialect), "SELECT <0>+<1>, x=<0> LIMIT<2>");
    EXPECT_EQ(read("SELECT ?2, ?1, ?2", dialect), "SELECT <1>, <0>, <1>");
  }
  EXPECT_EQ(read("SELECT $2::int, $10, a$1", postgres), "SELECT <1>::int, <9>, a$1");
  EXPECT_EQ(read("SELECT @a, $b, :a", sqlite), "SELECT <0>, <1>, <0>");
  EXPECT_EQ(read("{? = call f(?)}", standard), "{<0> = call f(<1>)}");
}

TEST(Placeholders, ArgumentsRunOnAcrossStatements) {
  EXPECT_EQ(read("SELECT ?; SELECT ?, ?", sqlite), "SELECT <0> | SELECT <1>, <2>");
  const Analysis named = analyze("SELECT :b; SELECT :a, :b", postgres, {});
  EXPECT_THAT(named.argument_names, ElementsAre("b", "a"));
  EXPECT_EQ(named.argument_count, 2);
  EXPECT_EQ(analyze("SELECT $3; SELECT $1", postgres, {}).argument_count, 3);
}

TEST(Placeholders, TwoQuestionMarksAreAnOperator) {
  EXPECT_EQ(read("SELECT a ?? ?, a ??| ?, a ??& b, a @?? '?? '", postgres),
            "SELECT a ? <0>, a ?| <1>, a ?& b, a @? '?? '");
}

TEST(Placeholders, ASliceIsNotOneButItsBoundsMayBe) {
  EXPECT_EQ(read("SELECT a[1:n], a[m :n], a[f(1):n], a[:i], a[:i : :j], ARRAY[:j, :i]", postgres),
            "SELECT a[1:n], a[m :n], a[f(1):n], a[<0>], a[<0> : <1>], ARRAY[<1>, <0>]");
}

TEST(Placeholders, BadTextIsRefusedWithItsCause) {
  const auto refused = [](std::string_view text, const char* cause) {
    EXPECT_THAT([&] { analyze(text, postgres, {}); }, ThrowsMessage<UsageError>(HasSubstr(cause)));
  };
  refused("SELECT ?, :a", "mixes");
  refused("SELECT :a; SELECT $1", "mixes");
  refused("SELECT a ? 'b', $1", "Write ??");
  refused("SELECT $0", "between 1 and 65535");
  refused("SELECT $99999999999999999999", "between 1 and 65535");
  refused({"SELECT '\0'", 10}, "NUL character at offset 8");
}

TEST(Quoting, HidesPlaceholdersAndSemicolons) {
  for (const Dialect dialect : dialects) {
    expect_whole(dialect,
                 {"SELECT 'it''s ?; :a'", R"(SELECT "a""?;")", "SELECT /* ?; ' */ 1",
                  "SELECT -- ?; '\n1", "SELECT 1 +/* ? */ 2", "SELECT json_object('a':b)"});
  }
  expect_whole(postgres,
               {R"(SELECT 'C:\')", R"(SELECT E'\'?;')", "SELECT e'a'\n'\\'?;'", "SELECT $$ ?; ' $$",
                "SELECT $a$ $$ ?; $b$ $a$", "SELECT a$$b, 1::text", "SELECT /* /* ? */ ?; */ 1",
                "SELECT f(a := 1), 1 # 2", "SELECT --?\r1", R"(SELECT type'C:\')"});
  expect_whole(escaping_postgres, {R"(SELECT '\'?;', "\")"});
  expect_whole(mysql, {R"(SELECT '\'?;', "\"?;", `\`)", "SELECT `?;``'`", "SELECT # ?; '\n1",
                       "SELECT /*!50000 ?; */ 1", "SELECT /* /* */ $1, $$", "SELECT @a:=1, @'?;'"});
  expect_whole(plain_mysql, {R"(SELECT 'C:\', "C:\")"});
  expect_whole(sqlite, {R"(SELECT 'C:\')", "SELECT [?;'], `?;`", "SELECT /* /* */ 1"});
  expect_whole(standard,
               {"SELECT [a]]?'] FROM #t", "SELECT q'[it's ?]', $1.50, @a", "SELECT a::b"});
  EXPECT_EQ(read("SELECT 1--?", mysql), "SELECT 1--<0>");
  EXPECT_EQ(read("SELECT ARRAY[?]", standard), "SELECT ARRAY[<0>]");
}

TEST(Quoting, AnOpenQuoteGoesToTheServerAsItIs) {
  EXPECT_EQ(read("SELECT 1; SELECT 'a; ?", postgres), "SELECT 1 | SELECT 'a; ?");
  EXPECT_EQ(read("SELECT 1 /* a; ?", postgres), "SELECT 1 /* a; ?");
}

TEST(Scripts, LoseOnlyWhatIsNotAStatement) {
  EXPECT_EQ(read("\xEF\xBB\xBF ;SELECT 1 ;;\n SELECT 2; -- done", sqlite), "SELECT 1 | SELECT 2");
  EXPECT_EQ(read("/*+ hint */ SELECT 1 /* tag */;", postgres), "/*+ hint */ SELECT 1 /* tag */");
  EXPECT_EQ(read("SELECT 1 -- a */\n;", postgres), "SELECT 1");
  EXPECT_EQ(read("/*!40101 SET a=1 */; DO 1", mysql), "/*!40101 SET a=1 */ | DO 1");
  for (const Dialect dialect : dialects) {
    EXPECT_TRUE(analyze(" /* a */ ; -- b", dialect, {}).statements.empty());
    EXPECT_TRUE(analyze({}, dialect, {}).statements.empty());
  }
}

TEST(Scripts, StandardTextIsPassedWhole) {
  EXPECT_EQ(read("BEGIN f(:a); g(:a); END;", standard), "BEGIN f(<0>); g(<0>); END;");
  const std::string trigger = "CREATE TRIGGER t BEFORE INSERT ON a BEGIN x; :new.id := 1; END;";
  EXPECT_EQ(read(trigger, standard), trigger);
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long statements span lines.
TEST(Scripts, PostgresBodiesStayWhole) {
  expect_whole(postgres,
               {"BEGIN", "PREPARE p(int) AS SELECT $1",
                "CREATE FUNCTION f(begin int) RETURNS int RETURN $1 + 1",
                "CREATE FUNCTION f() RETURNS int AS $$ BEGIN RETURN 1; END $$ LANGUAGE plpgsql",
                "CREATE OR REPLACE PROCEDURE p(int) BEGIN ATOMIC SELECT CASE WHEN $1 THEN 1 END; "
                "SELECT 2 AS end; END",
                "CREATE PROCEDURE p() BEGIN ATOMIC END",
                "CREATE RULE r AS ON INSERT TO t DO (DELETE FROM a; DELETE FROM b)",
                "CREATE TRIGGER t AFTER INSERT ON a EXECUTE FUNCTION f()"});
}

TEST(Scripts, SqliteTriggersStayWhole) {
  expect_whole(sqlite, {"BEGIN", "CREATE TABLE trigger(begin, end)",
                        "CREATE TEMP TRIGGER t AFTER INSERT ON a WHEN CASE 1 WHEN 1 THEN 1 END "
                        "BEGIN UPDATE b SET end = CASE WHEN 1 THEN 2 END; DELETE FROM c; END"});
}

TEST(Scripts, MysqlBlocksStayWhole) {
  expect_whole(
      mysql,
      {"BEGIN", "BEGIN NOT ATOMIC IF a THEN DO 1; END IF; BEGIN END; END",
       "IF a THEN DO IF(a, 1, 2); ELSEIF b THEN DO 2; ELSE IF c THEN DO 3; END IF; END IF",
       "FOR i IN 1..3 DO BEGIN DO 1; END; END FOR",
       "CREATE FUNCTION IF NOT EXISTS f(begin INT) RETURNS INT RETURN IF(begin, 1, 2)",
       "CREATE DEFINER='a'@'b' PROCEDURE p() BEGIN SELECT begin, end FROM t; DROP TABLE IF EXISTS "
       "t; SELECT CASE WHEN a THEN IF(b, 1, 2) ELSE REPEAT('a', 2) END; END",
       "CREATE DEFINER=CURRENT_USER() PROCEDURE p() main: BEGIN again:LOOP LEAVE again; END LOOP "
       "again; REPEAT DO 1; UNTIL a END REPEAT; WHILE a DO IF b THEN DO 1; END IF; END WHILE; END "
       "main",
       "CREATE PROCEDURE p() BEGIN DECLARE c CURSOR FOR SELECT 1; DECLARE EXIT HANDLER FOR NOT "
       "FOUND BEGIN ROLLBACK; END; CASE a WHEN 1 THEN BEGIN DO 1; END; ELSE DO 2; END CASE; END",
       "CREATE PROCEDURE p() BEGIN DECLARE CONTINUE HANDLER FOR NOT FOUND SET a = IF(b, 1, 2); END",
       "CREATE PROCEDURE p() BEGIN IF (a) THEN (SELECT 1); END IF; END",
       "CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW SET NEW.begin = IF(a, 1, 2)",
       "CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW IF a THEN SET NEW.b = 1; END IF",
       "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO BEGIN DELETE FROM t; END",
       "ALTER EVENT e DO BEGIN DELETE FROM t; END", "ALTER PROCEDURE p COMMENT 'a'"});
  EXPECT_EQ(read("BEGIN NOT ATOMIC a:LOOP DO :x; END LOOP; END; DO 1", mysql),
            "BEGIN NOT ATOMIC a:LOOP DO <0>; END LOOP; END | DO 1");
}
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace
}  // namespace lumapool::detail
