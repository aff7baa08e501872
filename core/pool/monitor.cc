// monitor.cc: Monitor, and the process's list of pools.
#include "lumapool/monitor.h"

#include <mutex>

#include "core/pool/engine.h"
#include "core/pool/replicas.h"

namespace lumapool {
namespace {

struct Register {
  std::mutex mutex;
  std::vector<Monitor> pools;
  bool is_watched = false;
};

// Never destroyed, as a pool may be made or watched while the program exits.
Register& the_register() {
  static Register* const only = [] {
    auto* made = new Register;
    const auto unlock = [] { the_register().mutex.unlock(); };
    detail::on_fork([] { the_register().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *only;
}

}  // namespace

Monitor::Monitor(Pool& pool) : Monitor(pool.engine_, pool.replicas_) { turn_on(); }

Monitor::Monitor(const std::shared_ptr<detail::Engine>& engine,
                 const std::shared_ptr<detail::Replicas>& replicas)
    : id_(engine->id()), engine_(engine), replicas_(replicas) {}

void Monitor::turn_on() const {
  if (const auto engine = engine_.lock(); engine && !engine->is_inherited()) {
    engine->keep_statistics();
    for (const auto& replica : replica_engines()) replica->keep_statistics();
  }
}

void Monitor::enrol(Pool& pool) {
  const Monitor monitor(pool.engine_, pool.replicas_);
  Register& all = the_register();
  {
    const std::scoped_lock lock(all.mutex);
    std::erase_if(all.pools, [](const Monitor& other) { return other.is_gone(); });
    all.pools.push_back(monitor);
    if (!all.is_watched) return;
  }
  monitor.turn_on();
}

std::vector<Monitor> Monitor::all() {
  std::vector<Monitor> pools;
  {
    Register& all = the_register();
    const std::scoped_lock lock(all.mutex);
    all.is_watched = true;
    pools = all.pools;
  }
  std::erase_if(pools, [](const Monitor& pool) {
    const auto engine = pool.engine_.lock();
    return !engine || engine->is_inherited() || pool.replicas_.expired();
  });
  for (const Monitor& pool : pools) pool.turn_on();
  return pools;
}

std::vector<std::shared_ptr<detail::Engine>> Monitor::replica_engines() const {
  const auto engine = engine_.lock();
  const auto replicas = replicas_.lock();
  if (!engine || !replicas || engine->is_inherited()) return {};
  return replicas->engines();
}

std::vector<Monitor> Monitor::replicas() const {
  std::vector<Monitor> monitors;
  for (const auto& engine : replica_engines()) monitors.push_back(Monitor(engine, nullptr));
  return monitors;
}

std::optional<Snapshot> Monitor::snapshot(std::size_t most_statements) const {
  const std::shared_ptr<detail::Engine> engine = engine_.lock();
  std::optional<Snapshot> pool = engine ? engine->snapshot() : std::nullopt;
  if (pool) engine->statistics()->describe(*pool, most_statements);
  return pool;
}

std::uint64_t Monitor::dropped_fingerprints() const {
  const std::shared_ptr<detail::Engine> engine = engine_.lock();
  return engine && !engine->is_inherited() ? engine->statistics()->dropped_fingerprints() : 0;
}

}  // namespace lumapool
