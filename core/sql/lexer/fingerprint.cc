// fingerprint.cc: writes a statement's shape, in one spelling and without its data.
#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

#include "core/sql/lexer/analysis.h"
#include "core/sql/lexer/literals.h"

namespace lumapool::detail {
namespace {

constexpr std::size_t longest_fingerprint = 1024;
constexpr std::size_t longest_draft = 4 * longest_fingerprint;  // Room for an item that then folds.
constexpr std::string_view opaque = "(unreadable SQL)";

// A word that touches a string is the usual trace of a quote that was not escaped: 'it's Bob's'.
bool casts_doubt(const Tokens& tokens) {
  const Token& token = tokens.current();
  const Token& previous = tokens.previous();
  return token.kind == TokenKind::unreadable ||
         (token.kind == TokenKind::word && previous.touches(token) && !token.is_keyword() &&
          (previous.kind == TokenKind::string || previous.kind == TokenKind::name_or_string));
}

class Writer {
 public:
  explicit Writer(const Tokens& tokens) : tokens_(tokens) {}

  void write_current() {
    if (draft_.size() > longest_draft) return;
    const Token& token = tokens_.current();
    const bool is_literal = literals_.is_literal(tokens_);
    if (skips_as_later_row(token) || token.kind == TokenKind::executable_comment) return;
    if (is_literal) return write_literal();
    if (token.is("+", "-") && !last_.ends_operand() && starts_number(tokens_.next())) return;
    if (token.is(";") && (!last_ || last_.is(";"))) return;
    if (token.is(",", ")", "]")) end_item();
    write(token);
    if (token.is("(", "[")) open_list();
    if (token.is(",") && !lists_.empty()) lists_.back().item_start = draft_.size() - 1;
    if (token.is(")", "]")) close_list();
  }

  std::string finish() && {
    if (last_.is(";")) draft_.pop_back();
    if (draft_.size() <= longest_fingerprint) return std::move(draft_);
    constexpr std::string_view ellipsis = "...";
    std::size_t size = longest_fingerprint - ellipsis.size();
    while (size > 0 && (draft_[size] & 0xC0) == 0x80) --size;  // Not within a UTF-8 character.
    return draft_.substr(0, size).append(ellipsis);
  }

 private:
  enum class ListKind : std::uint8_t { plain, folding, row };
  struct List {
    ListKind kind;
    std::size_t start;
    std::size_t item_start = 0;  // The comma before the current item, unless that is the first.
  };

  static bool starts_number(const Token& token) {
    return token.kind == TokenKind::number || token.kind == TokenKind::parameter ||
           token.is("+", "-");
  }

  // The first row of VALUES stands for all of them.
  bool skips_as_later_row(const Token& token) {
    if (skipped_depth_ > 0) {
      if (token.is("(")) ++skipped_depth_;
      if (token.is(")")) --skipped_depth_;
      return true;
    }
    if (!after_row_) return false;
    if (token.is(",") && tokens_.next().is("(", "row")) return true;
    if (tokens_.previous().is(",", "row")) {
      if (token.is("(")) skipped_depth_ = 1;
      return true;
    }
    after_row_ = false;
    return false;
  }

  void open_list() {
    ListKind kind = ListKind::plain;
    if (before_last_.is("in", "array")) kind = ListKind::folding;
    if (starts_rows_) kind = ListKind::row;
    starts_rows_ = false;
    lists_.push_back({kind, draft_.size()});
  }

  void close_list() {
    if (lists_.empty()) return;
    after_row_ = lists_.back().kind == ListKind::row;
    lists_.pop_back();
  }

  // Takes back an item of an IN list or an array that repeats the first.
  void end_item() {
    if (lists_.empty()) return;
    const List& list = lists_.back();
    if (list.kind != ListKind::folding || list.item_start == 0) return;
    const std::string_view draft = draft_;
    const std::string_view item = draft.substr(std::min(list.item_start + 2, draft.size()));
    if (draft.substr(list.start).starts_with(item) && draft[list.start + item.size()] == ',') {
      draft_.resize(list.item_start);
    }
  }

  void write_literal() {
    if (last_.kind != TokenKind::parameter) write({TokenKind::parameter, "?"});
  }

  [[nodiscard]] bool needs_space(const Token& token) const {
    if (!last_ || token.is(",", ")", "]", "}", ";", ".", "::")) return false;
    if (last_.is("(", "[", "{", ".", "::")) return false;
    if (token.is("[")) return !last_.is("array") && !last_.ends_operand();
    if (!token.is("(")) return true;
    return !last_.is_name() || last_.is_keyword() || before_last_.is("into", "table");
  }

  void write(const Token& token) {
    if (needs_space(token)) draft_ += ' ';
    const std::string_view text = token.text.substr(0, longest_draft);
    if (token.kind == TokenKind::word) {
      const bool is_keyword = token.is_keyword() && !last_.is(".");
      std::ranges::transform(text, std::back_inserter(draft_), is_keyword ? to_upper : to_lower);
    } else if (token.kind == TokenKind::variable &&
               text.find_first_of("'\"") != std::string_view::npos) {
      draft_ += "@?";  // The host in 'user'@'host'.
    } else {
      draft_ += text;
    }
    if (!token.is("(", "row")) {
      starts_rows_ = token.is("values") || (token.is("value") && last_.is(")"));
    }
    before_last_ = last_;
    last_ = token;
  }

  const Tokens& tokens_;
  Literals literals_;
  std::string draft_;
  Token last_;
  Token before_last_;
  std::vector<List> lists_;
  bool starts_rows_ = false;
  bool after_row_ = false;
  std::size_t skipped_depth_ = 0;
};

}  // namespace

std::string fingerprint(std::string_view text, Dialect dialect) {
  Tokens tokens(without_byte_order_mark(text), dialect);
  Writer writer(tokens);
  for (; tokens.current(); tokens.advance()) {
    if (casts_doubt(tokens)) return std::string(opaque);
    writer.write_current();
  }
  return std::move(writer).finish();
}

}  // namespace lumapool::detail
