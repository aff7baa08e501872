// sql_shape.cc: finds a statement's verb and a few other marks, outside its quotes and comments.
#include "drivers/common/sql_shape.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace lumapool::drivers {
namespace {

using namespace std::string_view_literals;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_in_word(char c) {
  return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '$' || (c & 0x80) != 0;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

std::size_t size_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

std::size_t nested_comment_size(std::string_view text) {
  std::size_t end = 2;
  for (int depth = 1; depth > 0 && end < text.size();) {
    const std::string_view pair = text.substr(end, 2);
    const int step = static_cast<int>(pair == "/*") - static_cast<int>(pair == "*/");
    depth += step;
    end += step != 0 ? 2 : 1;
  }
  return end;
}

// Zero if `text` does not start with a comment.
std::size_t comment_size(std::string_view text, Backend backend) {
  if (text.starts_with("/*")) {
    return backend == Backend::postgres ? nested_comment_size(text) : size_through(text, "*/", 2);
  }
  const bool mysql = backend == Backend::mysql;
  const bool dashes = text.starts_with("--") && (!mysql || text.substr(2, 1) <= " ");
  return dashes || (mysql && text.starts_with('#')) ? size_through(text, "\n", 1) : 0;
}

std::size_t quoted_size(std::string_view text, bool backslash_escapes) {
  const char quote = text[0];
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      if (++at == text.size() || text[at] != quote) return at;
    } else if (backslash_escapes && text[at] == '\\') {
      ++at;
    }
  }
  return text.size();
}

// Zero if `text` starts with neither an E'' string nor a dollar quote.
std::size_t postgres_string_size(std::string_view text) {
  if (text.starts_with("E'") || text.starts_with("e'"))
    return 1 + quoted_size(text.substr(1), true);
  if (!text.starts_with('$')) return 0;
  const std::string_view tag = text.substr(0, text.find('$', 1) + 1);
  return !tag.empty() && std::ranges::all_of(tag, is_in_word) ? size_through(text, tag, tag.size())
                                                              : 0;
}

// Of the word, quoted text or single character that `text` starts with.
std::size_t token_size(std::string_view text, Backend backend) {
  const char first = text.front();
  if (const std::size_t size = backend == Backend::postgres ? postgres_string_size(text) : 0)
    return size;
  if (is_in_word(first)) return std::ranges::find_if_not(text, is_in_word) - text.begin();
  if (first == '[' && backend == Backend::sqlite) return size_through(text, "]", 1);
  if (first != '\'' && first != '"' && first != '`') return 1;
  return quoted_size(text, backend == Backend::mysql && first != '`');
}

std::string in_capitals(std::string_view word) {
  std::string capitals(word);
  for (char& c : capitals) c = is_letter(c) ? static_cast<char>(c & ~0x20) : c;
  return capitals;
}

// Steps through the tokens, and passes over spaces and commas, which tell nothing.
class Reader {
 public:
  Reader(std::string_view sql, Backend backend) : rest_(sql), backend_(backend) {}

  // False at the end.
  bool advance() {
    rest_.remove_prefix(token.size());
    while (rest_.starts_with(' ') || rest_.starts_with(',')) rest_.remove_prefix(1);
    if (rest_.empty()) return false;
    const std::size_t comment = comment_size(rest_, backend_);
    is_comment = comment > 0;
    token = rest_.substr(0, is_comment ? comment : token_size(rest_, backend_));
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    return true;
  }
  [[nodiscard]] bool is_word() const { return is_letter(token.front()); }

  std::string_view token;
  bool is_comment = false;
  int depth = 0;  // Of parentheses.

 private:
  std::string_view rest_;
  Backend backend_;
};

}  // namespace

std::string verb_of(std::string_view sql, Backend backend) {
  bool is_with = false;
  for (Reader reader(sql, backend); reader.advance();) {
    if (!reader.is_word() || (is_with && reader.depth > 0)) continue;
    std::string word = in_capitals(reader.token);
    is_with |= word == "WITH"sv;
    if (!is_with || is_write(word) || is_one_of(word, {"SELECT", "VALUES"})) return word;
  }
  return is_with ? "WITH" : "";
}

bool is_write(std::string_view verb) {
  return is_one_of(verb, {"INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE"});
}

// Many times as fast as strcasestr, which reads a byte at a time.
bool mentions(std::string_view sql, std::initializer_list<std::string_view> words) {
  std::string lower(sql);
  for (char& c : lower) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
  return std::ranges::any_of(words, [&](std::string_view word) {
    return memmem(lower.data(), lower.size(), word.data(), word.size()) != nullptr;
  });
}

SqlShape::SqlShape(std::string_view sql, Backend backend) : verb(verb_of(sql, backend)) {
  std::size_t copied = 0;
  std::string previous_word;
  for (Reader reader(sql, backend); reader.advance();) {
    const std::string_view token = reader.token;
    const std::size_t at = token.data() - sql.data();
    if (reader.is_comment) {
      without_comments.append(sql.substr(copied, at - copied)).push_back(' ');
      copied = at + token.size();
    } else if (token.size() == 1 && !reader.is_word()) {
      has_wildcard |= token == "*" && (at == 0 || sql.substr(at - 1, 3) != "(*)");
      has_escape |= token == "{";
      if (token == "?") question_marks.push_back(at);
    } else if (reader.is_word() && (reader.depth <= 0 || previous_word.empty())) {
      std::string word = in_capitals(token);
      has_with_clause |= previous_word.empty() && word == "WITH"sv;
      has_returning |= word == "RETURNING"sv;
      chains |= previous_word == "AND"sv && word == "CHAIN"sv;
      if (direction.empty() && is_one_of(word, {"FROM", "TO"})) direction = word;
      previous_word = std::move(word);
    }
  }
  without_comments.append(sql.substr(copied));
}

bool SqlShape::counts_changes() const {
  return is_write() || is_one_of(verb, {"LOAD", "CALL", "EXECUTE"}) ||
         (verb == "COPY" && direction == "FROM");
}

bool SqlShape::rolls_back_all() const {
  return is_one_of(verb, {"ROLLBACK", "ABORT"}) && direction != "TO" && !chains;
}

bool SqlShape::has_fixed_columns() const {
  return is_write() ? !(has_returning && has_wildcard) : verb == "SELECT" && !has_wildcard;
}

}  // namespace lumapool::drivers
