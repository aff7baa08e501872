// watchlist.h: the pools that are shown, each under a name that no other has. Safe from any thread.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "observability/reading.h"

namespace lumapool::metrics::detail {

class Watchlist {
 public:
  void add(const Monitor& pool);
  void add_all();

  // The oldest pool first. Forgets those that have closed.
  std::vector<Reading> read(std::size_t most_statements);

 private:
  struct Watched {
    Monitor monitor;
    std::string name{};  // From its first reading on, so that its series never change hands.
  };

  void find_new_pools();
  std::string claim_name(const std::string& wanted);

  std::mutex mutex_;
  std::map<std::uint64_t, Watched> pools_;  // By id.
  std::set<std::string> names_;
  bool watches_all_ = false;
};

}  // namespace lumapool::metrics::detail
