// buffers.h: keeps one long value from swelling an idle statement for good.
#pragma once

#include <cstddef>

namespace lumapool::drivers {

// A small buffer stays as it is, for the next run.
template <typename Buffer>
void release_if_large(Buffer& buffer, std::size_t largest_kept = 4096) {
  if (static_cast<std::size_t>(buffer.capacity()) > largest_kept) Buffer().swap(buffer);
}

}  // namespace lumapool::drivers
