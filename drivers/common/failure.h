// failure.h: what a C++ driver throws. plugin.h turns it into a lumapool_error at the boundary.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "lumapool/driver.h"

namespace lumapool::drivers {

struct Failure : std::runtime_error {
  Failure(lumapool_error_kind error_kind, const std::string& message, std::string_view state = {},
          int code = 0)
      : std::runtime_error(message), kind(error_kind), sqlstate(state), vendor_code(code) {}

  lumapool_error_kind kind;
  std::string sqlstate;
  int vendor_code;
};

}  // namespace lumapool::drivers
