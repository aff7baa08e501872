// variables.h: puts environment variables into a file's strings.
#pragma once

#include <string>
#include <string_view>

namespace lumapool::detail {

// Replaces ${NAME} and ${NAME:-fallback}; $${NAME} is a literal ${NAME}, and all else stays as it
// is. Throws ConfigError for an unset variable, and for a password that would break up a URL.
std::string expand_variables(std::string_view text, bool is_url);

}  // namespace lumapool::detail
