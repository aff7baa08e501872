// vocabulary.h: the keywords and built-in routines that the lexer knows.
#pragma once

#include <string_view>

#include "core/sql/lexer/analysis.h"

namespace lumapool::detail {

// A word of the grammar that is seldom a name.
bool is_keyword(std::string_view word);

// What the word does to the connection when a parenthesis follows it: nothing for a keyword, a type
// or most built-in functions, and maybe something if it is unknown.
StateEffect effect_of_calling(std::string_view word, lumapool_syntax syntax);

}  // namespace lumapool::detail
