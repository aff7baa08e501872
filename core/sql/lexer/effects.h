// effects.h: what running a statement does to the connection and its transaction.
#pragma once

#include <span>
#include <string_view>

#include "core/sql/lexer/expressions.h"

namespace lumapool::detail {

// Sets every field of the statement but its text and parameters.
void find_effects(std::string_view text, Dialect dialect, StatelessRoutines stateless,
                  AnalyzedStatement& statement);

// The same for statements that the server gets as one text.
void find_batch_effects(std::span<const std::string_view> parts, Dialect dialect,
                        StatelessRoutines stateless, AnalyzedStatement& batch);

}  // namespace lumapool::detail
