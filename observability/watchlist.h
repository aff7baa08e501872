// watchlist.h: the pools that are shown, each under a name that no other has.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "lumapool/monitor.h"

namespace lumapool::metrics::detail {

class Watchlist {
 public:
  void add(Monitor pool);
  // Forgets the pools that have closed.
  std::vector<Snapshot> read();

 private:
  std::mutex mutex_;
  std::vector<Monitor> pools_;
};

}  // namespace lumapool::metrics::detail
