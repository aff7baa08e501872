// expressions.h: what the calls, assignments and clauses within a query or DML do.
#pragma once

#include <span>
#include <string>

#include "core/sql/lexer/tokens.h"

namespace lumapool::detail {

using StatelessRoutines = std::span<const std::string>;

struct ExpressionEffects {
  StateEffect state = StateEffect::none;
  bool writes = false;
};

// Reads from here to the statement's end.
ExpressionEffects read_expressions(Tokens tokens, StatelessRoutines stateless);

// Steps over a name with its qualifiers, and says whether the user declared it stateless.
bool accept_stateless_routine(Tokens& tokens, StatelessRoutines stateless);

// Whether the name that starts here is of a table that lasts as long as the connection.
bool names_temporary_table(const Tokens& tokens);

}  // namespace lumapool::detail
