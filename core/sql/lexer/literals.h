// literals.h: which tokens are a user's data, and must not be shown.
#pragma once

#include <cstddef>

#include "core/sql/lexer/tokens.h"

namespace lumapool::detail {

class Literals {
 public:
  // Whether the current token is data. Must see every token of the text, in order.
  bool is_literal(const Tokens& tokens);

 private:
  [[nodiscard]] bool is_name(const Tokens& tokens) const;
  void note(const Tokens& tokens);

  Token verb_;
  Token before_previous_;
  std::size_t depth_ = 0;
  std::size_t select_depth_ = 0;
  bool past_column_lists_ = false;
  bool names_account_ = false;
  bool words_are_values_ = false;  // IDENTIFIED BY tiger, SET app.tenant = acme
};

}  // namespace lumapool::detail
