// settings.cc: the scope of each backend's settings.
#include "core/sql/lexer/settings.h"

#include <string_view>

namespace lumapool::detail {
namespace {

// Their value is a question's subject, an action's size, or stored in the database file.
constexpr WordSet stateless_pragmas(
    "application_id auto_vacuum defer_foreign_keys encoding foreign_key_check foreign_key_list "
    "incremental_vacuum index_info index_list index_xinfo integrity_check optimize page_size "
    "quick_check schema_version table_info table_list table_xinfo user_version wal_checkpoint");

bool is_server_wide(const Token& token) {
  const std::string_view scope = token.text.substr(0, token.text.find('.'));
  return Token{token.kind, scope}.is("global", "persist", "persist_only", "@@global", "@@persist");
}

StateEffect effect_of_mysql_set(Tokens& tokens) {
  if (tokens.current().is("password", "default")) return StateEffect::none;
  if (!is_server_wide(tokens.current())) return StateEffect::changes;
  StateEffect effect = StateEffect::none;
  while (tokens.skip_to(",")) {
    tokens.advance();
    if (tokens.current().is("session", "local")) return StateEffect::changes;
    if (is_server_wide(tokens.current()) || !tokens.next().is("=", ":=")) continue;
    if (tokens.current().kind == TokenKind::variable) return StateEffect::changes;
    effect = StateEffect::maybe;  // Servers differ on whether GLOBAL carries on to a bare name.
  }
  return effect;
}

}  // namespace

StateEffect effect_of_set(Tokens tokens) {
  if (tokens.syntax() == LUMAPOOL_SYNTAX_MYSQL) return effect_of_mysql_set(tokens);
  const Token& subject = tokens.current();
  if (tokens.next().is(".")) return StateEffect::changes;  // SET local.tenant = 1
  if (subject.is("local", "constraints") || subject.kind == TokenKind::variable) {
    return StateEffect::none;
  }
  if (!subject.is("transaction")) return StateEffect::changes;
  // It lasts on SQL Server, and begins a transaction on Oracle.
  return tokens.syntax() == LUMAPOOL_SYNTAX_POSTGRES ? StateEffect::none : StateEffect::maybe;
}

StateEffect effect_of_pragma(Tokens tokens) {
  if (tokens.next().is(".")) {
    tokens.advance();
    tokens.advance();
  }
  const std::string_view name = tokens.current().unquoted();
  tokens.advance();
  if (!tokens.current() || stateless_pragmas.contains(name)) return StateEffect::none;
  if (same_word(name, "journal_mode")) {
    const std::string_view mode = tokens.next().unquoted();
    if (same_word(mode, "wal")) return StateEffect::none;
    if (same_word(mode, "delete")) return StateEffect::maybe;  // Also how a file leaves WAL.
  }
  return StateEffect::changes;
}

}  // namespace lumapool::detail
