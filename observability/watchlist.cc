#include "observability/watchlist.h"

#include <set>

namespace lumapool::metrics::detail {

void Watchlist::add(Monitor pool) {
  const std::scoped_lock lock(mutex_);
  pools_.push_back(std::move(pool));
}

std::vector<Snapshot> Watchlist::read() {
  const std::scoped_lock lock(mutex_);
  std::vector<Snapshot> snapshots;
  std::set<std::string> names;
  std::erase_if(pools_, [&](const Monitor& pool) {
    std::optional<Snapshot> snapshot = pool.snapshot();
    if (!snapshot) return true;
    const std::string name = snapshot->pool_name;
    for (int twin = 2; !names.insert(snapshot->pool_name).second; ++twin) {
      snapshot->pool_name = name + " #" + std::to_string(twin);
    }
    snapshots.push_back(std::move(*snapshot));
    return false;
  });
  return snapshots;
}

}  // namespace lumapool::metrics::detail
