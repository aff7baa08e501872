// stats.h: a pool's figures at one moment.
#pragma once

#include <cstdint>

namespace lumapool {

struct Stats {
  int total = 0;    ///< Open connections: idle + active.
  int idle = 0;     ///< Not lent. Includes those being validated or cleaned.
  int active = 0;   ///< Lent.
  int waiting = 0;  ///< Callers that wait for a connection.
  int opening = 0;  ///< Connects under way.

  std::uint64_t acquired = 0;  ///< Successful borrows since the start.
  std::uint64_t timeouts = 0;  ///< Borrows that timed out.
  std::uint64_t opened = 0;    ///< Connections opened.
  std::uint64_t closed = 0;    ///< Connections closed.
};

}  // namespace lumapool
