// settings.h: which SET and PRAGMA statements outlast their transaction on the connection.
#pragma once

#include "core/sql/lexer/tokens.h"

namespace lumapool::detail {

// Both start after the statement's first word.
StateEffect effect_of_set(Tokens tokens);
StateEffect effect_of_pragma(Tokens tokens);

}  // namespace lumapool::detail
