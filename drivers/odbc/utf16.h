// utf16.h: text for ODBC's wide calls, whose encoding does not depend on a locale.
#pragma once

#include <string>
#include <string_view>

namespace lumapool::drivers::odbc {

// Both take and give bytes, and throw a Failure if the text is malformed.
std::string to_utf16(std::string_view utf8);
std::string to_utf8(std::string_view utf16);

}  // namespace lumapool::drivers::odbc
