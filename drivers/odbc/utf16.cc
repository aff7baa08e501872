// utf16.cc: converts between UTF-8 and UTF-16, with iconv.
#include "drivers/odbc/utf16.h"

#include <iconv.h>

#include <bit>
#include <cerrno>
#include <system_error>

#include "drivers/common/failure.h"

namespace lumapool::drivers::odbc {
namespace {

constexpr const char* utf16_name =
    std::endian::native == std::endian::little ? "UTF-16LE" : "UTF-16BE";

std::string convert(std::string_view text, const char* from, const char* to) {
  std::string converted(2 * text.size(), '\0');
  iconv_t converter = iconv_open(to, from);
  if (converter == reinterpret_cast<iconv_t>(-1)) {
    throw std::system_error(errno, std::generic_category(), "iconv_open");
  }
  char* in = const_cast<char*>(text.data());
  char* out = converted.data();
  std::size_t unread = text.size();
  std::size_t room = converted.size();
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread > 0) {
    throw Failure(LUMAPOOL_ERROR_CONVERSION, std::string("text is not valid ") + from);
  }
  converted.resize(converted.size() - room);
  return converted;
}

}  // namespace

std::string to_utf16(std::string_view utf8) { return convert(utf8, "UTF-8", utf16_name); }

std::string to_utf8(std::string_view utf16) { return convert(utf16, utf16_name, "UTF-8"); }

}  // namespace lumapool::drivers::odbc
