// tokens.cc: where each token ends.
#include "core/sql/lexer/tokens.h"

#include <algorithm>
#include <array>

#include "core/sql/lexer/vocabulary.h"

namespace lumapool::detail {
namespace {

constexpr std::size_t unclosed = std::string_view::npos;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}
constexpr bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
constexpr auto word_parts = [] {  // A table, as most of any SQL is words.
  std::array<bool, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c) {
    table[c] = is_alphanumeric(static_cast<char>(c)) || c == '$';
  }
  return table;
}();
constexpr bool is_word_part(char c) { return word_parts[static_cast<unsigned char>(c)]; }
constexpr bool is_quote(char c) { return c == '\'' || c == '"' || c == '`'; }
constexpr bool is_one_of(char c, std::string_view set) {
  return std::ranges::find(set, c) != set.end();
}

class Scanner {
 public:
  Scanner(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {}

  // The first token at or after the position.
  Token scan(std::size_t position) {
    for (;;) {
      start_ = skip(position, is_space);
      if (start_ == text_.size()) return token(TokenKind::none, start_);
      if (starts_line_comment()) {
        position = std::min(text_.find_first_of(postgres() ? "\r\n" : "\n", start_), text_.size());
      } else if (!has(start_, '/', '*')) {
        return scan_token();
      } else if (mysql() && (at(start_ + 2) == '!' || has(start_ + 2, 'M', '!'))) {
        return token(TokenKind::executable_comment, executable_comment_end());
      } else if (position = block_comment_end(); position == unclosed) {
        return token(TokenKind::unreadable, unclosed);
      }
    }
  }

  // The last comma in a run such as `, 'a', 12,`, or the position itself if none starts there.
  [[nodiscard]] std::size_t last_comma_of_list(std::size_t position) const {
    while (at(position) == ',') {
      const std::size_t start = skip(position + 1, is_space);
      const std::size_t end = at(start) == '\'' ? quote_end(start) : skip(start, is_digit);
      if (end == start || at(end) != ',') break;
      position = end;
    }
    return position;
  }

 private:
  [[nodiscard]] bool postgres() const { return dialect_.syntax == LUMAPOOL_SYNTAX_POSTGRES; }
  [[nodiscard]] bool mysql() const { return dialect_.syntax == LUMAPOOL_SYNTAX_MYSQL; }
  [[nodiscard]] bool sqlite() const { return dialect_.syntax == LUMAPOOL_SYNTAX_SQLITE; }
  [[nodiscard]] bool standard() const { return !postgres() && !mysql() && !sqlite(); }

  [[nodiscard]] char at(std::size_t i) const { return i < text_.size() ? text_[i] : '\0'; }
  [[nodiscard]] bool has(std::size_t i, char first, char second) const {
    return at(i) == first && at(i + 1) == second;
  }
  template <typename Predicate>
  [[nodiscard]] std::size_t skip(std::size_t i, Predicate matches) const {
    while (matches(at(i))) ++i;
    return i;
  }
  [[nodiscard]] std::size_t past(std::string_view closer, std::size_t from) const {
    const std::size_t found = text_.find(closer, from);
    return found == unclosed ? unclosed : found + closer.size();
  }
  [[nodiscard]] bool touches_operand() const {
    return start_ > 0 && (is_word_part(at(start_ - 1)) || is_one_of(at(start_ - 1), ")]\"`"));
  }
  [[nodiscard]] Token token(TokenKind kind, std::size_t end) const {
    if (end == unclosed) return {TokenKind::unreadable, text_.substr(start_)};
    return {kind, text_.substr(start_, end - start_)};
  }

  [[nodiscard]] bool starts_line_comment() const {
    if (!mysql()) return has(start_, '-', '-');
    return at(start_) == '#' ||
           (has(start_, '-', '-') && static_cast<unsigned char>(at(start_ + 2)) <= ' ');
  }

  [[nodiscard]] std::size_t block_comment_end() const {
    if (mysql()) return past("*/", start_ + 2);
    if (sqlite()) return std::min(past("*/", start_ + 2), text_.size());
    std::size_t depth = 0;
    for (std::size_t i = start_; i < text_.size(); ++i) {
      if (has(i, '/', '*')) {
        ++depth;
        ++i;
      } else if (has(i, '*', '/')) {
        if (--depth == 0) return i + 2;
        ++i;
      }
    }
    return unclosed;
  }

  // The server's version decides whether a quote in it counts, so none may span its end.
  [[nodiscard]] std::size_t executable_comment_end() const {
    const std::size_t end = past("*/", start_ + 2);
    std::size_t i = start_;
    while (i < end && end != unclosed) i = is_quote(at(i)) ? quote_end(i) : i + 1;
    return i == end ? end : unclosed;
  }

  [[nodiscard]] std::size_t closer_end(std::size_t open, char closer, bool backslashes) const {
    const auto next_mark = [&](std::size_t i) {
      if (!backslashes) return text_.find(closer, i);
      while (i < text_.size() && text_[i] != closer && text_[i] != '\\') ++i;
      return i;
    };
    for (std::size_t i = next_mark(open + 1); i < text_.size(); i = next_mark(i + 2)) {
      if (text_[i] == closer && at(i + 1) != closer) return i + 1;
    }
    return unclosed;
  }

  [[nodiscard]] std::size_t quote_end(std::size_t open) const {
    const char quote = at(open);
    const bool is_string = quote == '\'' || (quote == '"' && mysql());
    return closer_end(open, quote, is_string && dialect_.backslash_escapes);
  }

  // E'a' goes on, escapes and all, in a plain string on a later line.
  [[nodiscard]] std::size_t escape_string_end(std::size_t open) const {
    for (;;) {
      const std::size_t end = closer_end(open, '\'', true);
      if (end == unclosed) return end;
      open = skip(end, is_space);
      if (at(open) != '\'' || !is_one_of('\n', text_.substr(end, open - end))) return end;
    }
  }

  // Oracle's q'[it's]'.
  [[nodiscard]] std::size_t delimited_string_end(std::size_t open) const {
    const std::size_t bracket = std::string_view("[({<").find(at(open + 1));
    const std::array closer{bracket == unclosed ? at(open + 1) : "])}>"[bracket], '\''};
    return past({closer.data(), closer.size()}, open + 2);
  }

  // A tag holds no $, so the search for its twin is linear.
  [[nodiscard]] Token scan_dollar() const {
    if (mysql()) return scan_word();
    if (is_digit(at(start_ + 1))) {
      if (standard()) return scan_number();  // SQL Server's money.
      return token(TokenKind::parameter, skip(start_ + 1, is_digit));
    }
    const std::size_t tag_end = skip(start_ + 1, is_alphanumeric);
    if (sqlite()) return scan_named_parameter();
    if (at(tag_end) != '$') return token(TokenKind::word, tag_end);
    return token(TokenKind::string, past(text_.substr(start_, tag_end + 1 - start_), tag_end + 1));
  }

  [[nodiscard]] Token scan_named_parameter() const {
    if (!is_letter(at(start_ + 1))) return token(TokenKind::symbol, start_ + 1);
    return token(TokenKind::parameter, skip(start_ + 1, is_alphanumeric));
  }

  [[nodiscard]] Token scan_question() const {
    if (at(start_ + 1) != '?') return token(TokenKind::parameter, skip(start_ + 1, is_digit));
    return token(TokenKind::escaped_question, start_ + (is_one_of(at(start_ + 2), "|&") ? 3 : 2));
  }

  [[nodiscard]] Token scan_variable() const {
    const std::size_t name = start_ + (at(start_ + 1) == '@' ? 2 : 1);
    if (is_quote(at(name))) return token(TokenKind::variable, quote_end(name));
    return token(TokenKind::variable,
                 skip(name, [](char c) { return is_word_part(c) || c == '.'; }));
  }

  // Letters count as part of it, which covers 0xFF, 1_000 and 2.5f.
  [[nodiscard]] Token scan_number() const {
    std::size_t end = start_ + 1;
    while (is_alphanumeric(at(end)) || at(end) == '.' ||
           (is_one_of(at(end), "+-") && to_lower(at(end - 1)) == 'e' && is_digit(at(end + 1)))) {
      ++end;
    }
    return token(TokenKind::number, end);
  }

  [[nodiscard]] Token scan_word() const {
    const std::size_t end =
        skip(start_ + 1, [this](char c) { return is_word_part(c) || (c == '#' && standard()); });
    const Token word = token(TokenKind::word, end);
    if (at(end) == '\'') {
      if (word.is("e") && (postgres() || standard())) {
        return token(TokenKind::string, escape_string_end(end));
      }
      if (word.is("q", "nq") && standard()) {
        return token(TokenKind::string, delimited_string_end(end));
      }
      if (word.is("n", "x", "b") || (mysql() && at(start_) == '_')) {
        return token(TokenKind::string, quote_end(end));
      }
    }
    if (has(end, '&', '\'') && word.is("u")) return token(TokenKind::string, quote_end(end + 1));
    return word;
  }

  // A run such as ->> or <=, which leaves the sign of =-1 and the start of a comment alone.
  [[nodiscard]] Token scan_operator() const {
    std::size_t end = start_ + 1;
    while (is_one_of(at(end), "<>=~!&|^*") || has(end, '-', '>') ||
           (postgres() && is_one_of(at(end), "@#"))) {
      if (has(end - 1, '-', '-')) break;
      ++end;
    }
    return token(TokenKind::symbol, end);
  }

  [[nodiscard]] Token scan_bracket() const {
    if (sqlite()) return token(TokenKind::quoted_name, past("]", start_));
    if (!standard() || touches_operand()) return token(TokenKind::symbol, start_ + 1);
    return token(TokenKind::quoted_name, closer_end(start_, ']', false));
  }

  [[nodiscard]] Token scan_token() const {
    const char first = at(start_);
    if (is_letter(first)) return scan_word();
    if (is_digit(first)) return scan_number();
    switch (first) {
      case '\'':
        return token(TokenKind::string, quote_end(start_));
      case '"':
        return token(mysql() || sqlite() ? TokenKind::name_or_string : TokenKind::quoted_name,
                     quote_end(start_));
      case '`':
        return postgres() ? scan_operator() : token(TokenKind::quoted_name, quote_end(start_));
      case '[':
        return scan_bracket();
      case '?':
        return scan_question();
      case '$':
        return scan_dollar();
      case ':':
        if (is_one_of(at(start_ + 1), ":=")) return token(TokenKind::symbol, start_ + 2);
        return scan_named_parameter();
      case '@':
        if (postgres()) return scan_operator();
        return sqlite() ? scan_named_parameter() : scan_variable();
      case '#':
        return standard() ? scan_word() : scan_operator();
      case '.':
        if (is_digit(at(start_ + 1)) && !touches_operand()) return scan_number();
        return token(TokenKind::symbol, start_ + 1);
      default:
        if (is_one_of(first, "(),;]{}")) return token(TokenKind::symbol, start_ + 1);
        if (is_one_of(first, "<>=~!&|^*/%+-")) return scan_operator();
        return token(TokenKind::unreadable, start_ + 1);
    }
  }

  std::string_view text_;
  Dialect dialect_;
  std::size_t start_ = 0;
};

}  // namespace

bool Token::is_keyword() const { return kind == TokenKind::word && detail::is_keyword(text); }

bool Token::ends_operand() const {
  if (kind == TokenKind::symbol) return is(")", "]", "}");
  if (is_keyword()) return is("end", "null", "true", "false");
  return kind != TokenKind::none && kind != TokenKind::escaped_question;
}

std::string_view Token::unquoted() const {
  const bool is_quoted = kind != TokenKind::word && (is_name() || kind == TokenKind::string);
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

Tokens::Tokens(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {
  advance();
  advance();
}

[[gnu::flatten]] void Tokens::advance() {
  previous_ = current_;
  current_ = next_;
  next_ = Scanner(text_, dialect_).scan(position_);
  position_ = static_cast<std::size_t>(next_.text.end() - text_.begin());
}

void Tokens::shorten_list() { position_ = Scanner(text_, dialect_).last_comma_of_list(position_); }

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string_view code_in(const Token& executable_comment) {
  const std::string_view text = executable_comment.text;
  const std::size_t start = text.find_first_not_of("0123456789", text.find('!') + 1);
  return text.substr(start, text.size() - 2 - start);
}

}  // namespace lumapool::detail
