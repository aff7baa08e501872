// tokens.h: SQL text as a stream of tokens, in one dialect's rules for quotes and comments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/sql/lexer/analysis.h"
#include "core/sql/lexer/words.h"

namespace lumapool::detail {

enum class TokenKind : std::uint8_t {
  none,            // Before the first token and after the last.
  word,            // A keyword or a plain name.
  quoted_name,     // "a", `a`, [a]
  name_or_string,  // "a" on MySQL and SQLite, where a setting or the schema decides.
  string,
  number,
  parameter,           // ?, ?1, $1, :name
  escaped_question,    // ??, ??|, ??&
  variable,            // @x, @@x
  symbol,              // An operator or punctuation.
  executable_comment,  // MySQL's /*! ... */
  unreadable,          // An open quote or comment, or a character that SQL does not have.
};

struct Token {
  TokenKind kind = TokenKind::none;
  std::string_view text;

  explicit operator bool() const { return kind != TokenKind::none; }

  // Whether it is one of these words or symbols. Quotes are part of the text, so no quoted token
  // is.
  template <typename... Spellings>
  [[nodiscard]] bool is(const Spellings&... spellings) const {
    return (same_word(text, std::string_view(spellings, sizeof spellings - 1)) || ...);
  }
  [[nodiscard]] bool is_name() const {
    return kind == TokenKind::word || kind == TokenKind::quoted_name ||
           kind == TokenKind::name_or_string;
  }
  [[nodiscard]] bool is_keyword() const;
  // Whether a value may end here, so that a - after it subtracts.
  [[nodiscard]] bool ends_operand() const;
  [[nodiscard]] bool touches(const Token& next) const { return text.end() == next.text.begin(); }
  [[nodiscard]] std::string_view unquoted() const;
};

// A cursor that skips white space and comments. To look further ahead, advance a copy.
class Tokens {
 public:
  Tokens(std::string_view text, Dialect dialect);

  [[nodiscard]] const Token& previous() const { return previous_; }
  [[nodiscard]] const Token& current() const { return current_; }
  [[nodiscard]] const Token& next() const { return next_; }
  [[nodiscard]] lumapool_syntax syntax() const { return dialect_.syntax; }
  [[nodiscard]] Dialect dialect() const { return dialect_; }

  void advance();
  // Leaves out plain values that follow the next token, as if a list of them were shorter.
  void shorten_list();

  // Steps over the current token if it is one of these.
  template <typename... Spellings>
  bool accept(const Spellings&... spellings) {
    if (!current_.is(spellings...)) return false;
    advance();
    return true;
  }

  // Stops at the first of these, or else at the end.
  template <typename... Spellings>
  bool skip_to(const Spellings&... spellings) {
    while (current_ && !current_.is(spellings...)) advance();
    return static_cast<bool>(current_);
  }

 private:
  std::string_view text_;
  Dialect dialect_;
  std::size_t position_ = 0;
  Token previous_;
  Token current_;
  Token next_;
};

std::string_view without_byte_order_mark(std::string_view text);

// The statement that an executable comment holds.
std::string_view code_in(const Token& executable_comment);

}  // namespace lumapool::detail
