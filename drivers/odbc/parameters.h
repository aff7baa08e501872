// parameters.h: binds values to a statement handle, one row or arrays of them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "drivers/odbc/handle.h"
#include "drivers/odbc/signature.h"

namespace lumapool::drivers::odbc {

// The handle points into this object, and into the values of a single row, until the next bind.
class Parameters {
 public:
  // `values` are one or more rows, all of which `signature` holds.
  void bind(const Handle& handle, const Signature& signature,
            std::span<const lumapool_value> values);
  void release_large_buffers();

 private:
  struct Array {
    std::string bytes;
    std::vector<SQLLEN> sizes;
  };

  std::vector<Array> arrays_;
};

}  // namespace lumapool::drivers::odbc
