// page.h: the status page's files, which the build copies into the library.
#pragma once

#include <string_view>

namespace lumapool::metrics::detail {

extern const std::string_view status_html;
extern const std::string_view status_css;
extern const std::string_view status_js;

}  // namespace lumapool::metrics::detail
