// secrets.h: keeps passwords out of messages.
#pragma once

#include <string>
#include <string_view>

namespace lumapool::detail {

// The URL or connection string with *** for each password in it.
std::string hide_passwords(std::string_view url);

// A driver's message with *** for `password` and for each password in `url`.
std::string hide_passwords(std::string message, std::string_view url, std::string_view password);

}  // namespace lumapool::detail
