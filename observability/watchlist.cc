// watchlist.cc: finds, names and forgets the watched pools.
#include "observability/watchlist.h"

#include "observability/status_json.h"

namespace lumapool::metrics::detail {

void Watchlist::add(const Monitor& pool) {
  const std::scoped_lock lock(mutex_);
  // Here too, or short-lived pools would pile up while nobody scrapes.
  std::erase_if(pools_, [&](const auto& item) {
    if (!item.second.monitor.is_gone()) return false;
    names_.erase(item.second.name);
    return true;
  });
  pools_.try_emplace(pool.pool_id(), pool);
}

void Watchlist::add_all() {
  const std::scoped_lock lock(mutex_);
  watches_all_ = true;
  find_new_pools();
}

void Watchlist::find_new_pools() {
  if (watches_all_) {
    for (const Monitor& pool : Monitor::all()) pools_.try_emplace(pool.pool_id(), pool);
  }
  for (const auto& [id, pool] : pools_) {
    for (const Monitor& replica : pool.monitor.replicas()) {
      pools_.try_emplace(replica.pool_id(), replica);
    }
  }
}

std::string Watchlist::claim_name(const std::string& wanted) {
  std::string name = wanted;
  for (int twin = 2; !names_.insert(name).second; ++twin) {
    name = wanted + " #" + std::to_string(twin);
  }
  return name;
}

std::vector<Reading> Watchlist::read(std::size_t most_statements) {
  const std::scoped_lock lock(mutex_);
  find_new_pools();
  std::vector<Reading> readings;
  // Older pools come first, so the name of one that has closed is free for its successor.
  for (auto next = pools_.begin(); next != pools_.end();) {
    auto& [monitor, name] = next->second;
    std::optional<Snapshot> snapshot = monitor.snapshot(most_statements);
    if (!snapshot) {
      names_.erase(name);
      next = pools_.erase(next);
      continue;
    }
    if (name.empty()) name = claim_name(as_utf8(snapshot->pool_name));
    snapshot->pool_name = name;
    readings.push_back({std::move(*snapshot), monitor.dropped_fingerprints()});
    ++next;
  }
  return readings;
}

}  // namespace lumapool::metrics::detail
