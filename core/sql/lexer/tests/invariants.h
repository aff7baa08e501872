// invariants.h: what holds for the lexer on any bytes at all.
#pragma once

#include <array>
#include <string_view>

#include "core/sql/lexer/analysis.h"

namespace lumapool::detail {

inline constexpr Dialect postgres{LUMAPOOL_SYNTAX_POSTGRES, false};
inline constexpr Dialect mysql{LUMAPOOL_SYNTAX_MYSQL, true};
inline constexpr Dialect sqlite{LUMAPOOL_SYNTAX_SQLITE, false};
inline constexpr Dialect standard{LUMAPOOL_SYNTAX_STANDARD, false};
inline constexpr Dialect escaping_postgres{LUMAPOOL_SYNTAX_POSTGRES, true};
inline constexpr Dialect plain_mysql{LUMAPOOL_SYNTAX_MYSQL, false};
inline constexpr std::array dialects{postgres, mysql,       sqlite,
                                     standard, plain_mysql, escaping_postgres};

// Empty if all of them hold.
std::string_view broken_invariant(std::string_view text, Dialect dialect);

}  // namespace lumapool::detail
