// placeholders.h: rewrites every kind of parameter to ?, and says which argument each takes.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "core/sql/lexer/tokens.h"

namespace lumapool::detail {

// Serves one script, whose arguments run on from statement to statement.
class Placeholders {
 public:
  explicit Placeholders(Analysis& script) : script_(script) {}

  // Fills the statement's sql, placeholders and arguments, and counts the script's arguments.
  void rewrite(std::string_view text, Dialect dialect, AnalyzedStatement& statement);

 private:
  enum class Style : std::uint8_t { unknown, positional, numbered, named };

  std::uint32_t argument_for(std::string_view parameter);
  void require_style(Style style);

  Analysis& script_;
  Style style_ = Style::unknown;
  std::unordered_map<std::string_view, std::uint32_t> arguments_by_name_;
};

}  // namespace lumapool::detail
