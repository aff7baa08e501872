// expressions.cc: tells a call from a column list, and finds the writes that a query can hide.
#include "core/sql/lexer/expressions.h"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "core/sql/lexer/vocabulary.h"

namespace lumapool::detail {
namespace {

bool is_declared(const Token& name, StatelessRoutines stateless) {
  return std::ranges::any_of(stateless, [&](std::string_view routine) {
    return same_word(routine.substr(routine.rfind('.') + 1), name.unquoted());
  });
}

// From a name, steps over a parenthesis that holds only names.
bool accept_column_list(Tokens& tokens) {
  tokens.advance();
  do {
    tokens.advance();
    if (!tokens.current().is_name()) return false;
    tokens.advance();
  } while (tokens.current().is(","));
  return tokens.accept(")");
}

// name(a, b) AS (SELECT ...
bool starts_common_table(Tokens tokens) {
  if (!accept_column_list(tokens) || !tokens.accept("as")) return false;
  return tokens.current().is("not", "materialized") ||
         (tokens.accept("(") && (tokens.current().is_keyword() || tokens.current().is("(")));
}

// The last argument of set_config says whether the setting ends with the transaction. The search
// stops at the next set_config, which keeps nested ones linear.
StateEffect effect_of_set_config(Tokens tokens) {
  tokens.advance();
  for (std::size_t depth = 0; tokens.current(); tokens.advance()) {
    if (same_word(tokens.current().unquoted(), "set_config")) break;
    if (tokens.current().is("(")) ++depth;
    if (tokens.current().is(")") && --depth == 0) break;
    if (depth == 1 && tokens.previous().is(",") && tokens.next().is(")")) {
      if (tokens.current().is("true")) return StateEffect::none;
      if (tokens.current().is("false")) return StateEffect::changes;
    }
  }
  return StateEffect::maybe;
}

class ExpressionReader {
 public:
  ExpressionReader(const Tokens& tokens, StatelessRoutines stateless)
      : tokens_(tokens), stateless_(stateless) {}

  ExpressionEffects read() {
    for (; tokens_.current(); tokens_.advance()) {
      const Token& token = tokens_.current();
      if (token.is_name()) {
        read_name();
      } else if (token.kind == TokenKind::symbol) {
        read_symbol();
      } else if (token.kind == TokenKind::unreadable ||
                 token.kind == TokenKind::executable_comment) {
        raise(StateEffect::maybe);
        effects_.writes = true;
      }
    }
    return effects_;
  }

 private:
  void raise(StateEffect state) { effects_.state = std::max(effects_.state, state); }

  void read_symbol() {
    const Token& token = tokens_.current();
    const Token& previous = tokens_.previous();
    if (token.is(".")) {
      schema_ = previous;
    } else if (token.is(",") && !tokens_.next().is_name()) {
      tokens_.shorten_list();
    } else if (token.is(":=") && previous.kind == TokenKind::variable) {
      raise(StateEffect::changes);
    } else if (token.is("(")) {
      ++depth_;
      if (previous.is("on", "top", "operator")) prefix_depth_ = depth_;
    } else if (token.is(")") && depth_ > 0) {
      closed_prefix_ = depth_ == prefix_depth_;
      if (closed_prefix_) prefix_depth_ = 0;
      --depth_;
    }
  }

  void read_name() {
    if (!tokens_.previous().is(".")) {
      follows_table_ = before_name_.is("from", "join") && tokens_.previous().is_name() &&
                       !tokens_.previous().is_keyword();
      before_name_ = tokens_.previous();
      schema_ = {};
      if (tokens_.current().kind == TokenKind::word) read_clause();
    }
    if (tokens_.next().is("(") && is_call()) raise(effect_of_call());
  }

  void read_clause() {
    const Token& word = tokens_.current();
    if (word.is("into")) {
      effects_.writes = true;
      if (!before_name_.is("insert", "merge") && selects_into_state()) raise(StateEffect::changes);
    } else if (word.is("insert", "update", "delete", "merge")) {
      effects_.writes |= !tokens_.next().is("(") && !before_name_.is("for", "key");
    }
    if (tokens_.syntax() == LUMAPOOL_SYNTAX_STANDARD) read_batch_word(word);
  }

  // SQL Server needs no semicolon between statements, so another may start at any word.
  void read_batch_word(const Token& word) {
    if (word.is("update")) awaits_set_ = true;
    const bool is_setting =
        word.is("set") && !awaits_set_ && tokens_.next().kind != TokenKind::variable;
    if (word.is("set")) awaits_set_ = false;
    if (is_setting || word.is("exec", "execute", "use", "begin", "create", "alter", "drop",
                              "truncate", "open", "dbcc")) {
      raise(StateEffect::maybe);
      effects_.writes = true;
    }
  }

  [[nodiscard]] bool selects_into_state() const {
    Tokens target = tokens_;
    target.advance();
    switch (tokens_.syntax()) {
      case LUMAPOOL_SYNTAX_MYSQL:
        return target.current().kind == TokenKind::variable;
      case LUMAPOOL_SYNTAX_SQLITE:
        return false;
      case LUMAPOOL_SYNTAX_POSTGRES:
        target.accept("local", "global");
        if (target.current().is("temp", "temporary") && !target.next().is("from", ".")) return true;
        target.accept("table");
        return names_temporary_table(target);
      default:
        return names_temporary_table(target);
    }
  }

  // A name before a parenthesis may also be a table, an alias or a type.
  [[nodiscard]] bool is_call() const {
    if (follows_table_ || before_name_.is("into", "insert", "ignore", "replace", "copy", "as",
                                          "::", "with", "recursive", "ordinality")) {
      return false;
    }
    if (before_name_.is(",")) return !starts_common_table(tokens_);
    return !before_name_.is(")") || closed_prefix_;
  }

  [[nodiscard]] StateEffect effect_of_call() const {
    const Token& name = tokens_.current();
    StateEffect effect = StateEffect::maybe;
    if (!schema_ || same_word(schema_.unquoted(), "pg_catalog")) {
      if (tokens_.syntax() == LUMAPOOL_SYNTAX_POSTGRES &&
          same_word(name.unquoted(), "set_config")) {
        effect = effect_of_set_config(tokens_);
      } else {
        effect = effect_of_calling(name.unquoted(), tokens_.syntax());
      }
    }
    return effect == StateEffect::maybe && is_declared(name, stateless_) ? StateEffect::none
                                                                         : effect;
  }

  Tokens tokens_;
  StatelessRoutines stateless_;
  ExpressionEffects effects_;
  Token before_name_;           // What precedes the current name and its qualifiers.
  Token schema_;                // The current name's last qualifier.
  bool follows_table_ = false;  // FROM item alias(a, b)
  bool awaits_set_ = false;
  // After most parentheses a name is an alias. After DISTINCT ON (a) or TOP (5), it is a value.
  std::size_t depth_ = 0;
  std::size_t prefix_depth_ = 0;
  bool closed_prefix_ = false;
};

}  // namespace

ExpressionEffects read_expressions(Tokens tokens, StatelessRoutines stateless) {
  return ExpressionReader(tokens, stateless).read();
}

bool accept_stateless_routine(Tokens& tokens, StatelessRoutines stateless) {
  while (tokens.next().is(".")) {
    tokens.advance();
    tokens.advance();
  }
  if (!tokens.current().is_name() || !is_declared(tokens.current(), stateless)) return false;
  tokens.advance();
  return true;
}

bool names_temporary_table(const Tokens& tokens) {
  const std::string_view name = tokens.current().unquoted();
  switch (tokens.syntax()) {
    case LUMAPOOL_SYNTAX_POSTGRES:
      return same_word(name, "pg_temp") && tokens.next().is(".");
    case LUMAPOOL_SYNTAX_SQLITE:
      return same_word(name, "temp") && tokens.next().is(".");
    case LUMAPOOL_SYNTAX_MYSQL:
      return false;
    default:
      return name.starts_with('#');
  }
}

}  // namespace lumapool::detail
