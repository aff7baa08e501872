// placeholders.cc: tells a parameter from SQL that looks like one.
#include "core/sql/lexer/placeholders.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstring>

#include "core/sql/lexer/script.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

// A colon after a value is syntax: a[1:n], again:LOOP, JSON_OBJECT('a':b).
bool is_separator(const Tokens& tokens, bool in_brackets) {
  const Token& previous = tokens.previous();
  return tokens.current().text.starts_with(':') && previous.ends_operand() &&
         (in_brackets || previous.touches(tokens.current()) || previous.kind == TokenKind::string);
}

// No parameter starts at or after it, so the tokens there need not be read.
std::string_view::iterator end_of_possible_parameters(std::string_view text) {
  std::string_view tail = text;  // What follows the last of these marks.
  for (const char mark : {'?', ':', '$', '@'}) {
    if (const void* last = memrchr(tail.data(), mark, tail.size())) {
      tail.remove_prefix(static_cast<const char*>(last) - tail.data() + 1);
    }
  }
  return tail.begin();
}

std::uint32_t position_in(std::string_view digits) {
  std::uint16_t position = 0;  // Stays zero if the number does not fit.
  std::from_chars(digits.data(), digits.data() + digits.size(), position);
  if (position == 0) throw UsageError("a numbered SQL parameter must be between 1 and 65535");
  return position;
}

}  // namespace

void Placeholders::rewrite(std::string_view text, Dialect dialect, AnalyzedStatement& statement) {
  statement.sql.reserve(text.size());
  std::string_view::iterator copied = text.begin();
  const auto replace_with_question = [&](std::string_view spelling) {
    statement.sql.append(copied, spelling.begin()).push_back('?');
    copied = spelling.end();
  };

  Tokens tokens(text, dialect);
  // The parameters of stored code are the server's, and get their values when it runs.
  const bool takes_arguments = !defines_routine(tokens) && !tokens.current().is("prepare");
  const std::string_view::iterator end = end_of_possible_parameters(text);
  for (std::size_t brackets = 0; tokens.current().text.begin() < end; tokens.advance()) {
    const Token& token = tokens.current();
    if (token.is("[")) ++brackets;
    if (token.is("]") && brackets > 0) --brackets;
    if (token.kind == TokenKind::escaped_question) replace_with_question(token.text.substr(0, 2));
    if (token.kind == TokenKind::parameter && takes_arguments &&
        !is_separator(tokens, brackets > 0)) {
      replace_with_question(token.text);
      statement.placeholders.push_back(static_cast<std::uint32_t>(statement.sql.size() - 1));
      const std::uint32_t argument = argument_for(token.text);
      statement.takes_arguments_in_order &= argument == statement.arguments.size();
      statement.arguments.push_back(argument);
      script_.argument_count = std::max<std::size_t>(script_.argument_count, argument + 1);
    }
  }
  statement.sql.append(copied, text.end());
}

std::uint32_t Placeholders::argument_for(std::string_view parameter) {
  const auto next_argument = static_cast<std::uint32_t>(script_.argument_count);
  const std::string_view label = parameter.substr(1);
  if (label.empty()) {
    require_style(Style::positional);
    return next_argument;
  }
  if (label.front() >= '0' && label.front() <= '9') {
    require_style(Style::numbered);
    return position_in(label) - 1;
  }
  require_style(Style::named);
  const auto [named, is_new] = arguments_by_name_.try_emplace(label, next_argument);
  if (is_new) script_.argument_names.emplace_back(label);
  return named->second;
}

void Placeholders::require_style(Style style) {
  if (style_ != Style::unknown && style_ != style) {
    throw UsageError(
        "the SQL mixes kinds of parameter: use only ?, only :name or only numbered ones. "
        "Write ?? for a question mark that is an operator");
  }
  style_ = style;
}

}  // namespace lumapool::detail
