// credentials.h: the user and password for the next connection.
#pragma once

#include "lumapool/config.h"

namespace lumapool::detail {

// Reads password_file and asks the callback, so it may block. Throws ConfigError, or what the
// callback throws.
Credentials current_credentials(const Config& config);

}  // namespace lumapool::detail
