// analysis.cc: runs the lexer's steps over a script.
#include "core/sql/lexer/analysis.h"

#include <limits>

#include "core/sql/lexer/effects.h"
#include "core/sql/lexer/placeholders.h"
#include "core/sql/lexer/script.h"
#include "lumapool/errors.h"

namespace lumapool::detail {

Analysis analyze(std::string_view text, Dialect dialect,
                 std::span<const std::string> stateless_routines) {
  if (text.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw UsageError("the SQL is longer than 4 GiB");
  }
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    throw UsageError("the SQL holds a NUL character at offset " + std::to_string(nul) +
                     "; pass such a value as a parameter");
  }
  text = without_byte_order_mark(text);
  const std::vector<std::string_view> parts = split_script(text, dialect);

  Analysis analysis;
  Placeholders placeholders(analysis);
  if (dialect.syntax == LUMAPOOL_SYNTAX_STANDARD && !parts.empty()) {
    AnalyzedStatement& batch = analysis.statements.emplace_back();
    placeholders.rewrite(text, dialect, batch);
    find_batch_effects(parts, dialect, stateless_routines, batch);
    return analysis;
  }
  analysis.statements.reserve(parts.size());
  for (const std::string_view part : parts) {
    AnalyzedStatement& statement = analysis.statements.emplace_back();
    placeholders.rewrite(part, dialect, statement);
    find_effects(part, dialect, stateless_routines, statement);
  }
  return analysis;
}

}  // namespace lumapool::detail
