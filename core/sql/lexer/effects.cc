// effects.cc: sorts statements by their first word. One that is unknown may have done anything.
#include "core/sql/lexer/effects.h"

#include <algorithm>

#include "core/sql/lexer/script.h"
#include "core/sql/lexer/settings.h"

namespace lumapool::detail {
namespace {

constexpr WordSet schema_verbs("comment grant reassign refresh reindex rename revoke truncate");
constexpr WordSet mysql_committing_verbs(
    "analyze cache change check flush install lock optimize repair reset start stop uninstall");
constexpr WordSet stateless_verbs(
    "analyze checkpoint checksum close cluster fetch help kill lock move notify print release "
    "vacuum");
constexpr WordSet state_changing_verbs("attach detach discard handler listen load reset use");

class StatementReader {
 public:
  StatementReader(const Tokens& tokens, StatelessRoutines stateless, AnalyzedStatement& statement)
      : tokens_(tokens), stateless_(stateless), statement_(statement) {}

  void read() {
    skip_prefixes();
    if (starts_compound(tokens_)) return raise(StateEffect::maybe);
    const bool is_routine = defines_routine(tokens_);
    verb_ = tokens_.current();
    tokens_.advance();
    if (verb_.is("create", "alter", "drop")) return read_definition(is_routine);
    if (read_query() || read_transaction_control() || read_procedural()) return;
    if (on(LUMAPOOL_SYNTAX_MYSQL) && read_mysql_administration()) return;
    read_other();
  }

 private:
  [[nodiscard]] bool on(lumapool_syntax syntax) const { return tokens_.syntax() == syntax; }
  void raise(StateEffect state) { statement_.state = std::max(statement_.state, state); }

  // Says whether the rest only reads.
  bool read_rest() {
    const ExpressionEffects effects = read_expressions(tokens_, stateless_);
    raise(effects.state);
    return !effects.writes;
  }

  // Whether these two words follow each other anywhere in the rest.
  template <typename First, typename Second>
  [[nodiscard]] bool has_phrase(const First& first, const Second& second) const {
    for (Tokens ahead = tokens_; ahead.skip_to(first); ahead.advance()) {
      if (ahead.next().is(second)) return true;
    }
    return false;
  }

  void skip_prefixes() {
    if (tokens_.current().kind == TokenKind::executable_comment) {
      raise(StateEffect::maybe);
      tokens_ = Tokens(code_in(tokens_.current()), tokens_.dialect());
    }
    if (on(LUMAPOOL_SYNTAX_MYSQL) && tokens_.current().is("set") &&
        tokens_.next().is("statement")) {
      tokens_.skip_to("for");
      tokens_.advance();
    }
    while (tokens_.accept("(", "{")) {
    }
  }

  bool read_query() {
    if (verb_.is("select", "with", "values", "table")) {
      statement_.only_reads = read_rest();
      statement_.is_preparable = true;
    } else if (verb_.is("insert", "update", "delete", "merge", "replace", "upsert")) {
      if (on(LUMAPOOL_SYNTAX_STANDARD) && verb_.is("update") && tokens_.skip_to("set")) {
        tokens_.advance();
      }
      read_rest();
      statement_.is_preparable = true;
    } else if (verb_.is("show")) {
      statement_.only_reads = true;
    } else if (verb_.is("explain", "describe", "desc")) {
      statement_.only_reads = read_rest();
      statement_.state = std::min(statement_.state, StateEffect::maybe);  // It may not run at all.
    } else {
      return false;
    }
    return true;
  }

  bool read_transaction_control() {
    const Token& object = tokens_.current();
    if (verb_.is("begin")) {
      if (on(LUMAPOOL_SYNTAX_STANDARD) && object &&
          !object.is("tran", "transaction", "work", "distributed")) {
        return false;  // A block.
      }
      statement_.transaction = TransactionEffect::begins;
    } else if (verb_.is("start") && object.is("transaction")) {
      statement_.transaction = TransactionEffect::begins;
    } else if (verb_.is("savepoint", "save")) {
      statement_.transaction = TransactionEffect::marks;
    } else if (verb_.is("commit", "rollback", "abort") ||
               (verb_.is("end") && !on(LUMAPOOL_SYNTAX_STANDARD)) ||
               (verb_.is("prepare") && object.is("transaction") && !tokens_.next().is("as", "("))) {
      statement_.transaction = read_ending();
    } else {
      return false;
    }
    return true;
  }

  TransactionEffect read_ending() {
    if (tokens_.current().is("prepared")) return TransactionEffect::none;
    statement_.commits = !verb_.is("rollback", "abort");
    if (has_phrase("and", "chain")) return TransactionEffect::begins;
    tokens_.accept("work", "transaction", "tran");
    if (tokens_.current().is("to") || tokens_.next().is("to")) return TransactionEffect::rewinds;
    // On SQL Server a name may be a savepoint's, and another statement may follow.
    if (on(LUMAPOOL_SYNTAX_STANDARD) && tokens_.current()) raise(StateEffect::maybe);
    return TransactionEffect::ends;
  }

  bool read_procedural() {
    if (verb_.is("call") || (on(LUMAPOOL_SYNTAX_STANDARD) && verb_.is("exec", "execute"))) {
      if (!accept_stateless_routine(tokens_, stateless_)) raise(StateEffect::maybe);
      read_rest();
    } else if (verb_.is("declare")) {
      if (has_phrase("with", "hold") || has_phrase("global", "temporary")) {
        raise(StateEffect::changes);
      }
      if (!on(LUMAPOOL_SYNTAX_POSTGRES) && tokens_.current().kind != TokenKind::variable) {
        raise(StateEffect::maybe);
      }
      read_rest();
    } else if (verb_.is("copy") || (verb_.is("do") && on(LUMAPOOL_SYNTAX_MYSQL))) {
      read_rest();
    } else {
      return false;
    }
    return true;
  }

  // Of all definitions, only a table or materialized view that is filled by a query runs anything.
  void read_definition(bool is_routine) {
    statement_.is_ddl = true;
    if (verb_.is("alter") && tokens_.current().is("session")) {
      statement_.is_ddl = false;
      return raise(StateEffect::changes);
    }
    if (tokens_.accept("or")) tokens_.advance();
    // Oracle's global temporary tables are for all connections; only their rows are not.
    const bool is_shared = tokens_.accept("global") && on(LUMAPOOL_SYNTAX_STANDARD);
    tokens_.accept("local", "private", "unlogged", "virtual");
    bool is_temporary = tokens_.accept("temp", "temporary", "volatile") && !is_shared;
    if (is_temporary && on(LUMAPOOL_SYNTAX_MYSQL)) statement_.is_ddl = false;
    if (!verb_.is("create")) return;

    const bool is_filled = tokens_.current().is("table") || tokens_.accept("materialized");
    tokens_.advance();
    while (tokens_.accept("if", "not", "exists")) {
    }
    is_temporary |= names_temporary_table(tokens_);
    if (is_temporary && (is_routine || !has_phrase("commit", "drop"))) raise(StateEffect::changes);
    if (is_filled && tokens_.skip_to("select")) read_rest();
  }

  bool read_mysql_administration() {
    if (verb_.is("load")) {
      statement_.is_ddl = tokens_.current().is("index");
      if (tokens_.skip_to("(")) read_rest();
      return true;
    }
    if (verb_.is("analyze") && !tokens_.current().is("table", "local", "no_write_to_binlog")) {
      read_rest();  // MariaDB's EXPLAIN ANALYZE.
      return true;
    }
    if (verb_.is("xa", "backup")) {
      raise(tokens_.current().is("start", "begin", "stage", "lock") ? StateEffect::changes
                                                                    : StateEffect::maybe);
      return true;
    }
    if (verb_.is("set")) statement_.is_ddl = tokens_.current().is("password");
    if (!mysql_committing_verbs.contains(verb_.text)) return false;
    statement_.is_ddl = true;
    if (verb_.is("lock") || has_phrase("read", "lock") || has_phrase("for", "export")) {
      raise(StateEffect::changes);
    }
    return true;
  }

  void read_other() {
    if (verb_.is("set")) {
      raise(effect_of_set(tokens_));
      if (on(LUMAPOOL_SYNTAX_STANDARD)) read_rest();
    } else if (verb_.is("pragma")) {
      raise(effect_of_pragma(tokens_));
    } else if (schema_verbs.contains(verb_.text)) {
      statement_.is_ddl = true;
    } else if (verb_.is("prepare") || (verb_.is("deallocate") && tokens_.skip_to("all"))) {
      raise(StateEffect::changes);
    } else if (state_changing_verbs.contains(verb_.text)) {
      const bool is_certain = !on(LUMAPOOL_SYNTAX_STANDARD) || verb_.is("use");
      raise(is_certain ? StateEffect::changes : StateEffect::maybe);
    } else if (!stateless_verbs.contains(verb_.text)) {
      raise(StateEffect::maybe);
    }
  }

  Tokens tokens_;
  StatelessRoutines stateless_;
  AnalyzedStatement& statement_;
  Token verb_;
};

}  // namespace

void find_effects(std::string_view text, Dialect dialect, StatelessRoutines stateless,
                  AnalyzedStatement& statement) {
  StatementReader(Tokens(text, dialect), stateless, statement).read();
}

void find_batch_effects(std::span<const std::string_view> parts, Dialect dialect,
                        StatelessRoutines stateless, AnalyzedStatement& batch) {
  find_effects(parts.front(), dialect, stateless, batch);
  for (const std::string_view text : parts.subspan(1)) {
    AnalyzedStatement part;
    find_effects(text, dialect, stateless, part);
    batch.state = std::max(batch.state, part.state);
    batch.only_reads &= part.only_reads;
    batch.is_ddl |= part.is_ddl;
    batch.is_preparable &= part.is_preparable;
    if (part.transaction == TransactionEffect::none) continue;
    // A condition or an error may skip this part, so the return has to roll back in any case.
    batch.state = std::max(batch.state, StateEffect::maybe);
    if (batch.transaction != TransactionEffect::begins) {
      batch.transaction = part.transaction;
      batch.commits = part.commits;
    } else if (part.transaction == TransactionEffect::ends) {
      batch.transaction = TransactionEffect::none;
    }
  }
}

}  // namespace lumapool::detail
