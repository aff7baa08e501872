// session_postgres.cc: PostgreSQL's session SQL.
#include <string_view>

#include "drivers/common/backend_session.h"

namespace lumapool::drivers {
namespace {

// What the client library and the pool have SET, as calls that set it again. Unusual values travel
// in hex, so that they survive any client_encoding that a borrower leaves behind.
constexpr const char* describe_session =
    "SELECT pg_catalog.current_setting('server_version'),"
    " pg_catalog.current_setting('standard_conforming_strings'),"
    " string_agg(format('pg_catalog.set_config(%L, %s, false)', name,"
    " CASE WHEN setting ~ '^[A-Za-z0-9_, -]*$' THEN quote_literal(setting) ELSE"
    " format('pg_catalog.convert_from(pg_catalog.decode(%L, ''hex''), ''UTF8'')',"
    " encode(convert_to(setting, 'UTF8'), 'hex')) END), ', ')"
    " FROM pg_catalog.pg_settings WHERE source = 'session' AND name NOT LIKE 'transaction%'";

// DISCARD ALL, less what drops prepared statements and their plans. RESET ALL comes first, to lift
// a statement_timeout.
constexpr const char* discard_state =
    "RESET ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; CLOSE ALL; UNLISTEN *;"
    " DISCARD TEMP; DISCARD SEQUENCES; ";

// Of a prepared statement. QPSQL is the one client library whose own come from an SQL PREPARE.
constexpr std::string_view is_borrowers =
    "CASE WHEN from_sql THEN name NOT LIKE 'qpsqlpstmt%'"
    " ELSE name NOT LIKE 'lumapool%' AND name NOT LIKE '_PLAN%' END";

// An expression for any text, with no character that a client library or dollar quote could take
// for its own.
std::string text_expression(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : text) hex += {digits[byte / 16], digits[byte % 16]};
  return "convert_from(decode('" + hex + "', 'hex'), 'UTF8')";
}

std::string block(const std::string& body) {
  return "DO $$DECLARE prepared text; BEGIN " + body + " END$$";
}

std::string settings_sql(const lumapool_connect_request& request, Defaults defaults) {
  std::string sql = "SET DateStyle = ISO";
  if (defaults == Defaults::pool) sql += "; SET TimeZone = 'UTC'; SET extra_float_digits = 3";
  if (*request.schema != '\0') {
    sql += "; " + block("PERFORM set_config('search_path', quote_ident(" +
                        text_expression(request.schema) + "), false);");
  }
  if (request.isolation != LUMAPOOL_ISOLATION_DEFAULT) {
    sql += "; SET SESSION CHARACTERISTICS AS TRANSACTION " + isolation_clause(request.isolation);
  }
  if (request.read_only != 0) sql += "; SET default_transaction_read_only = on";
  return sql;
}

class PostgresSession final : public BackendSession {
 public:
  using BackendSession::BackendSession;

  void open(const lumapool_connect_request& request, lumapool_connection_info& info,
            Defaults defaults) override {
    run(settings_sql(request, defaults));
    const std::vector<std::string> found = run(describe_session);
    product_ = "PostgreSQL " + found.at(0).substr(0, found.at(0).find(' '));
    restore_settings_ = found.at(2);

    info.syntax = LUMAPOOL_SYNTAX_POSTGRES;
    info.traits |= LUMAPOOL_ERROR_ABORTS_TRANSACTION | LUMAPOOL_HAS_RETURNING;
    if (found.at(1) == "off") info.traits |= LUMAPOOL_BACKSLASH_ESCAPES;
    info.product = product_.c_str();
    // reset_val follows the server's configuration, and no SET.
    info.is_replica_sql =
        "SELECT (pg_catalog.pg_is_in_recovery() OR reset_val = 'on')::int"
        " FROM pg_catalog.pg_settings WHERE name = 'default_transaction_read_only'";
    info.idle_limit_sql =
        "SELECT coalesce(max(setting::bigint), 0)"
        " FROM pg_catalog.pg_settings WHERE name = 'idle_session_timeout'";
  }

  void set_up(std::string_view /*assignments*/) override { run("SELECT " + restore_settings_); }

  void begin(lumapool_isolation isolation, bool read_only) override {
    run("BEGIN " + isolation_clause(isolation) + (read_only ? " READ ONLY" : ""));
  }

  lumapool_reset_outcome reset(std::uint32_t /*borrower_did*/) override {
    const std::vector<std::string> statements =
        run(discard_state +
            ("SELECT pg_catalog.count(*), pg_catalog.count(*) FILTER (WHERE " +
             std::string(is_borrowers) + "), pg_catalog.pg_advisory_unlock_all(), ") +
            restore_settings_ + " FROM pg_catalog.pg_prepared_statements");
    found_no_statements_ = statements.at(0) == statements.at(1);
    // A block is compiled on every run, which takes longer than all the rest.
    if (statements.at(1) != "0") {
      run(block("FOR prepared IN SELECT name FROM pg_catalog.pg_prepared_statements WHERE " +
                std::string(is_borrowers) +
                " LOOP EXECUTE pg_catalog.format('DEALLOCATE %I', prepared); END LOOP;"));
    }
    return LUMAPOOL_RESET_WHOLE;
  }

  [[nodiscard]] bool found_no_statements() const override { return found_no_statements_; }

 private:
  std::string product_;
  std::string restore_settings_;
  bool found_no_statements_ = false;
};

}  // namespace

std::unique_ptr<BackendSession> postgres_session(Session::RunSql run) {
  return std::make_unique<PostgresSession>(std::move(run));
}

}  // namespace lumapool::drivers
