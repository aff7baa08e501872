// effects_test.cc: what each kind of statement is taken to do.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/sql/lexer/tests/invariants.h"

namespace lumapool::detail {
namespace {

using enum StateEffect;
using Texts = std::initializer_list<const char*>;

template <typename Value>
void expect(Value AnalyzedStatement::* field, Dialect dialect, Value expected, Texts texts) {
  const std::vector<std::string> stateless{"Billing.Tax", "audit"};
  for (const char* text : texts) {
    const Analysis analysis = analyze(text, dialect, stateless);
    ASSERT_EQ(analysis.statements.size(), 1) << text;
    EXPECT_EQ(analysis.statements[0].*field, expected) << text << " in syntax " << dialect.syntax;
  }
}

void expect(Dialect dialect, StateEffect expected, Texts texts) {
  expect(&AnalyzedStatement::state, dialect, expected, texts);
}

void expect(Dialect dialect, TransactionEffect expected, Texts texts) {
  expect(&AnalyzedStatement::transaction, dialect, expected, texts);
}

TEST(State, PlainStatementsLeaveNothing) {
  for (const Dialect dialect : dialects) {
    expect(
        dialect, none,
        {"SELECT count(*), MAX(a), coalesce(a, 1) FROM t WHERE a IN (1) AND NOT EXISTS (SELECT 1)",
         "SELECT sum(a) FILTER (WHERE b) OVER (ORDER BY (c)), CAST(a AS money(3)) FROM t",
         "UPDATE t SET a = lower(b) WHERE c = 'SET ROLE f()'",
         "INSERT INTO s.t(a) VALUES (1)",
         "INSERT INTO temp(a) SELECT 1",
         "INSERT INTO \"t\"(a) VALUES (1) ON CONFLICT(a) DO UPDATE SET a = 2",
         "CREATE TABLE t(a VARCHAR(9) REFERENCES u(a), KEY k(a))",
         "CREATE INDEX i ON t(a)",
         "CREATE TABLE temp(a int)",
         "CREATE VIEW v(a) AS SELECT f(1)",
         "DROP TABLE t",
         "WITH RECURSIVE c(a) AS (SELECT 1), d(b, e) AS (SELECT 1, 2) SELECT * FROM c",
         "SELECT * FROM (VALUES (1)) v(a), (SELECT 1) AS w(b) JOIN s.t x(c) USING (c)",
         "MERGE INTO t USING u ON (a = b) WHEN MATCHED THEN UPDATE SET a = 1",
         "(SELECT 1)",
         "SELECT tax(1), other.TAX(2), \"Audit\"(3)",
         "CALL billing.audit(1)",
         "GRANT ALL ON t TO a",
         "SELECT 1 /* f() */",
         "BEGIN",
         "COMMIT",
         "SAVEPOINT a",
         "RELEASE SAVEPOINT a"});
  }
}

TEST(State, AListOfValuesHidesNoCallAndShowsNoneThatIsQuoted) {
  for (const Dialect dialect : dialects) {
    expect(dialect, none, {"SELECT 1, 2, 'a, f(1),', 'b'', f(1),', 3, 4", "SELECT 1, 2, 3,"});
    expect(dialect, maybe,
           {"SELECT 1, 2, 'a', 3, f(1), 4", "SELECT 1, 2, 3, 4 + f(1), 5", "SELECT 1, 2, 3, 'a,"});
  }
}

TEST(State, UnknownCodeMayLeaveAnything) {
  for (const Dialect dialect : dialects) {
    expect(
        dialect, maybe,
        {"SELECT f()", "SELECT * FROM t, f(a) AS x", "SELECT mine.lower(a)", "SELECT \"f\"(1)",
         "SELECT lower(f(a))", "SELECT DISTINCT ON (a) f(b) FROM t",
         "SELECT a FROM t JOIN LATERAL f(a)", "SELECT * FROM t, f(a) AS (b int)",
         "INSERT INTO t VALUES (f(1))", "CALL p", "CALL audit(f())", "CREATE TABLE t AS SELECT f()",
         "EXECUTE p", "FROBNICATE", "SELECT 'open", "{call p(1)}"});
  }
}

TEST(State, Postgres) {
  expect(postgres, changes,
         {"SET ROLE a",
          "set search_path TO a",
          "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
          "SET local.tenant = 1",
          "RESET ALL",
          "DISCARD ALL",
          "DEALLOCATE ALL",
          "LISTEN a",
          "LOAD 'a'",
          "PREPARE p AS SELECT 1",
          "CREATE TEMP TABLE t(a int)",
          "CREATE GLOBAL TEMPORARY TABLE t()",
          "CREATE OR REPLACE TEMP VIEW v AS SELECT 1",
          "CREATE TABLE IF NOT EXISTS pg_temp.t()",
          "SELECT 1 INTO TEMP t",
          "SELECT 1 INTO pg_temp.t",
          "SELECT pg_advisory_lock(1)",
          "SELECT pg_catalog.pg_try_advisory_lock(1)",
          "SELECT set_config('a', lower('b'), false)",
          "DECLARE c CURSOR WITH HOLD FOR SELECT 1"});
  expect(
      postgres, none,
      {"SET LOCAL ROLE a", "SET TRANSACTION READ ONLY", "SET CONSTRAINTS ALL DEFERRED", "LOCK t",
       "SELECT pg_advisory_xact_lock(1)", "SELECT set_config('a', 'b', true)", "NOTIFY a", "VACUUM",
       "CREATE TEMP TABLE t(a int) ON COMMIT DROP", "DECLARE c CURSOR FOR SELECT 1", "FETCH c",
       "SELECT a::vector(3), now(), pg_sleep(1) FROM generate_series(1, 2) g(a)", "SHOW role",
       "SELECT 1 INTO temp FROM t", "ALTER ROLE a SET search_path = b", "COPY t(a) FROM 'f'",
       "INSERT INTO pg_temp.t VALUES (1)", "CREATE FUNCTION f() RETURNS int SET a = 1 RETURN g()"});
  expect(postgres, maybe,
         {"DO $$ BEGIN END $$", "SELECT set_config('a', 'b', ?)",
          "EXPLAIN SELECT pg_advisory_lock(1)"});
}

TEST(State, Mysql) {
  expect(
      mysql, changes,
      {"USE a", "SET @a = 1", "SET NAMES latin1", "SET LOCAL sql_mode = ''", "SET autocommit = 0",
       "SET TRANSACTION READ ONLY", "SET GLOBAL a = 1, @b = 2", "SELECT @a := 1",
       "SELECT 1 INTO @a", "SELECT GET_LOCK('a', 1)", "DO get_lock('a', 1)", "LOCK TABLES t READ",
       "HANDLER t OPEN", "FLUSH TABLES WITH READ LOCK", "CREATE TEMPORARY TABLE t(a int)",
       "PREPARE p FROM 'DO 1'", "XA START 'a'", "/*!40101 SET NAMES utf8 */"});
  expect(
      mysql, none,
      {"SET GLOBAL a = 1, @@global.b = 2", "SET PASSWORD = 'a'", "SET STATEMENT a = 1 FOR SELECT 1",
       "SELECT @a, SLEEP(1), date_format(a, 'b') FROM t USE INDEX (i)", "INSERT t(a) VALUE (1)",
       "INSERT INTO t SET a = 1 ON DUPLICATE KEY UPDATE a = VALUES(a)",
       "REPLACE INTO t(a) VALUES (1)", "LOAD DATA INFILE 'a' INTO TABLE t", "KILL 1",
       "SHOW TABLES"});
  expect(mysql, maybe, {"SELECT /*! f() */ 1", "BEGIN NOT ATOMIC SET @a = 1; END"});
}

TEST(State, Sqlite) {
  expect(sqlite, changes,
         {"PRAGMA foreign_keys=ON", "PRAGMA main.cache_size(10)", "PRAGMA journal_mode = MEMORY",
          "ATTACH 'a' AS b", "CREATE TEMP TABLE t(a)", "CREATE TABLE temp.t(a)",
          "CREATE VIRTUAL TABLE temp.t USING fts5(a)", "SELECT load_extension('a')"});
  expect(sqlite, none,
         {"PRAGMA foreign_keys", "PRAGMA main.table_info(t)", "PRAGMA journal_mode='wal'",
          "PRAGMA user_version = 3", "PRAGMA wal_checkpoint(FULL)",
          "INSERT OR REPLACE INTO t(a) VALUES (1)", "SELECT strftime('%s', a), last_insert_rowid()",
          "VACUUM"});
}

TEST(State, Standard) {
  expect(standard, changes,
         {"USE a", "SELECT 1; SET LANGUAGE German", "CREATE TABLE #t(a int)", "SELECT 1 INTO #t",
          "ALTER SESSION SET a = 1", "DECLARE GLOBAL TEMPORARY TABLE t(a int)"});
  expect(
      standard, none,
      {"DECLARE @a int; SET @a = 1; SELECT TOP (1) getdate() FROM t WITH (NOLOCK)",
       "CREATE GLOBAL TEMPORARY TABLE t(a int)", "CREATE PROCEDURE p AS SELECT 1; SET NOCOUNT ON"});
  expect(standard, maybe,
         {"SELECT 1 SET NOCOUNT ON", "UPDATE t SET a = 1 EXEC p", "SELECT TOP (1) f(a)",
          "BEGIN p; END;", "SELECT 1 BEGIN TRAN", "BEGIN TRAN; DELETE FROM t; COMMIT"});
}

TEST(Transactions, AreFollowed) {
  for (const Dialect dialect : dialects) {
    expect(dialect, TransactionEffect::begins,
           {"BEGIN", "begin transaction", "START TRANSACTION READ ONLY", "COMMIT AND CHAIN"});
    expect(dialect, TransactionEffect::ends, {"COMMIT", "ROLLBACK WORK", "COMMIT AND NO CHAIN"});
    expect(dialect, TransactionEffect::marks, {"SAVEPOINT a"});
    expect(dialect, TransactionEffect::rewinds, {"ROLLBACK TO a", "ROLLBACK WORK TO SAVEPOINT a"});
    expect(dialect, TransactionEffect::none, {"SELECT 'BEGIN'", "RELEASE a", "CALL p()"});
    expect(&AnalyzedStatement::commits, dialect, true, {"COMMIT", "COMMIT WORK AND CHAIN"});
    expect(&AnalyzedStatement::commits, dialect, false,
           {"ROLLBACK", "ROLLBACK AND CHAIN", "BEGIN"});
  }
  expect(postgres, TransactionEffect::ends, {"END", "ABORT", "PREPARE TRANSACTION 'a'"});
  expect(postgres, TransactionEffect::none, {"COMMIT PREPARED 'a'"});
  expect(sqlite, TransactionEffect::begins, {"BEGIN IMMEDIATE"});
  expect(mysql, TransactionEffect::none, {"BEGIN NOT ATOMIC DO 1; END", "START SLAVE"});
  expect(standard, TransactionEffect::begins, {"SELECT 1; BEGIN TRAN; DELETE FROM t"});
  expect(standard, TransactionEffect::none, {"BEGIN p; END;", "BEGIN TRAN; COMMIT"});
}

TEST(Reads, AreCertainlyNotWrites) {
  for (const Dialect dialect : dialects) {
    expect(&AnalyzedStatement::only_reads, dialect, true,
           {"SELECT f(a) FROM t", "WITH c AS (SELECT 1) SELECT * FROM c", "(VALUES (1))",
            "SELECT replace(a, 'b', 'c'), t.delete FROM t FOR UPDATE", "EXPLAIN SELECT 1"});
    expect(
        &AnalyzedStatement::only_reads, dialect, false,
        {"WITH c AS (DELETE FROM t RETURNING a) SELECT * FROM c", "SELECT 1 INTO t", "CALL audit()",
         "WITH c AS (SELECT 1) UPDATE t SET a = 1", "INSERT INTO t VALUES (1) RETURNING a",
         "EXPLAIN ANALYZE DELETE FROM t", "SELECT 'open"});
  }
  expect(&AnalyzedStatement::only_reads, standard, false,
         {"SELECT 1; DELETE FROM t", "SELECT 1 DROP TABLE t"});
}

TEST(Kinds, DefinitionsAndPreparableStatements) {
  for (const Dialect dialect : dialects) {
    expect(&AnalyzedStatement::is_ddl, dialect, true, {"ALTER TABLE t ADD a int", "TRUNCATE t"});
    expect(&AnalyzedStatement::is_ddl, dialect, false, {"DELETE FROM t", "SELECT 1", "BEGIN"});
    expect(&AnalyzedStatement::is_preparable, dialect, true, {"SELECT 1", "DELETE FROM t"});
    expect(&AnalyzedStatement::is_preparable, dialect, false, {"DROP TABLE t", "SET a = 1"});
  }
  expect(&AnalyzedStatement::is_ddl, mysql, true,
         {"LOCK TABLES t READ", "OPTIMIZE TABLE t", "ANALYZE TABLE t", "RENAME TABLE a TO b"});
  expect(&AnalyzedStatement::is_ddl, mysql, false,
         {"CREATE TEMPORARY TABLE t(a int)", "DROP TEMPORARY TABLE t", "ANALYZE SELECT 1"});
}

}  // namespace
}  // namespace lumapool::detail
