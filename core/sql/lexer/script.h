// script.h: where the statements of a script begin and end.
#pragma once

#include <string_view>
#include <vector>

#include "core/sql/lexer/tokens.h"

namespace lumapool::detail {

// The statements, without their closing semicolons and without empty ones. Under the standard
// syntax the cuts are only a guess: blocks and bodies differ too much between servers.
std::vector<std::string_view> split_script(std::string_view text, Dialect dialect);

// Whether the statement that starts here stores code to run later: a routine, trigger, event or
// rule.
bool defines_routine(const Tokens& start);

// Whether MariaDB would read the statement that starts here as a block or a loop.
bool starts_compound(const Tokens& start);

}  // namespace lumapool::detail
