// literals.cc: finds data that is spelled like a name or a keyword.
#include "core/sql/lexer/literals.h"

namespace lumapool::detail {

bool Literals::is_literal(const Tokens& tokens) {
  const Token& token = tokens.current();
  const Token& previous = tokens.previous();
  bool is_data = token.kind == TokenKind::string || token.kind == TokenKind::number ||
                 token.kind == TokenKind::parameter;
  if (words_are_values_ && token.is_name()) {
    is_data = !token.is_keyword() || previous.is("by", "password", "=", "to");
  } else if (token.is("null", "true", "false")) {
    is_data = !previous.ends_operand() && !previous.is("is", "not", "set");
  } else if (token.kind == TokenKind::name_or_string) {
    is_data = !is_name(tokens);
  }
  note(tokens);
  return is_data;
}

// Double quotes are usually a string on MySQL. On SQLite they are one wherever no column has that
// name, so they are shown only in the places where columns are usual and values are not.
bool Literals::is_name(const Tokens& tokens) const {
  const Token& previous = tokens.previous();
  const Token& next = tokens.next();
  if (previous.is(".", "join", "into", "update", "table") || next.is(".")) return true;
  if (tokens.syntax() == LUMAPOOL_SYNTAX_MYSQL) return false;
  if (previous.is("from")) return !before_previous_.is("distinct");
  if (previous.is("select", "distinct", "as", "by", "set", "index", "view", "trigger", "column",
                  "exists", "references", "returning")) {
    return true;
  }
  if (previous.is("(", ",") && (!past_column_lists_ || depth_ == select_depth_)) {
    return !before_previous_.is("default", "in") && (depth_ <= 1 || past_column_lists_);
  }
  return previous.is("where", "and", "or", "on", "(", ",") &&
         next.is("=", "==", "<", ">", "<=", ">=", "<>", "!=", "is", "between", "(");
}

void Literals::note(const Tokens& tokens) {
  const Token& token = tokens.current();
  if (!verb_) {
    verb_ = token;
    past_column_lists_ = !verb_.is("insert", "replace", "create");
    names_account_ = verb_.is("create", "alter") && tokens.next().is("user", "role", "login");
  }
  before_previous_ = tokens.previous();
  if (token.is("(")) ++depth_;
  if (token.is(")") && depth_ > 0) {
    if (depth_-- == select_depth_) select_depth_ = 0;
  }
  if (token.is("select")) select_depth_ = depth_;
  if (token.is("select", "values")) past_column_lists_ = true;
  words_are_values_ |= (token.is("identified") && tokens.next().is("by", "with", "via")) ||
                       (token.is("password") && names_account_) ||
                       (verb_.is("set", "pragma") && token.is("=", "to")) ||
                       (verb_.is("pragma") && token.is("key", "rekey", "hexkey"));
  if (token.is(";")) *this = {};
}

}  // namespace lumapool::detail
