#include "core/pool/replicas.h"

#include <algorithm>
#include <utility>

#include "core/sql/access.h"

namespace lumapool::detail {
namespace {

constexpr std::chrono::milliseconds between_probes{250};

Config replica_settings(Engine& primary, const std::string& url) {
  Config config = *primary.config();
  config.on_log = Log::relay(std::shared_ptr<Log>(primary.shared_from_this(), &primary.log()));
  config.url = url;
  config.pool_name += " (replica)";
  config.failover_urls.clear();
  config.server_role = ServerRole::replica;
  config.minimum_idle = 0;
  config.lazy = config.fail_fast = true;
  return config;
}

}  // namespace

struct Replicas::Replica : std::enable_shared_from_this<Replica> {
  // A replica that has failed is tried in the background, so that no transaction waits for it.
  bool is_healthy() {
    TimePoint due = next_probe;
    if (due == healthy) return true;
    if (monotonic_now() >= due && next_probe.compare_exchange_strong(due, never)) {
      engine->borrow_async(
          {}, [self = shared_from_this()](const Lease& lease, const std::exception_ptr&) {
            self->note(static_cast<bool>(lease));
          });
    }
    return false;
  }
  void note(bool answered) { next_probe = answered ? healthy : monotonic_now() + between_probes; }

  static constexpr TimePoint healthy = TimePoint::min();
  std::string url;
  std::shared_ptr<Engine> engine;
  std::atomic<TimePoint> next_probe{healthy};
};

Lease Replicas::borrow(std::source_location where) {
  const std::shared_ptr<const Config> config = primary_.config();
  if (config->failover_urls.empty()) return {};
  const List candidates = usable();
  const std::size_t turn = turn_++;
  for (std::size_t tried = 0; tried < candidates.size(); ++tried) {
    Replica& replica = *candidates[(turn + tried) % candidates.size()];
    try {
      return Access::lease(
          replica.engine->borrow({.where = where, .timeout = config->validation_timeout}));
    } catch (const Error&) {
      replica.note(false);
    }
  }
  return {};
}

Replicas::List Replicas::usable() {
  const std::string primary_url = primary_.current_url();
  List list;
  {
    const std::scoped_lock lock(mutex_);
    if (closed_ || suspended_) return {};
    if (replicas_.empty()) rebuild();
    list = replicas_;
  }
  std::erase_if(list, [&](const auto& replica) {
    return replica->url == primary_url || !replica->is_healthy();
  });
  return list;
}

// Needs the lock. Returns the replicas that the settings no longer name.
Replicas::List Replicas::rebuild() {
  const std::shared_ptr<const Config> config = primary_.config();
  std::vector<std::string> urls = config->failover_urls;
  urls.insert(urls.begin(), config->url);
  List previous = std::exchange(replicas_, {});
  for (const std::string& url : urls) {
    const auto known = std::ranges::find(previous, url, &Replica::url);
    if (known != previous.end()) {
      replicas_.push_back(*known);
      previous.erase(known);
      replicas_.back()->engine->reconfigure(replica_settings(primary_, url));
    } else {
      auto replica = std::make_shared<Replica>();
      replica->url = url;
      replica->engine = Engine::start(replica_settings(primary_, url));
      if (primary_.statistics()->is_on()) replica->engine->keep_statistics();

      replicas_.push_back(std::move(replica));
    }
  }
  return previous;
}

void Replicas::follow_settings() {
  List gone;
  if (const std::scoped_lock lock(mutex_); !replicas_.empty()) gone = rebuild();
  for (const auto& replica : gone)
    replica->engine->close(replica->engine->config()->validation_timeout);
}

void Replicas::set_suspended(bool suspended) {
  const std::scoped_lock lock(mutex_);
  suspended_ = suspended;
}

void Replicas::close(TimePoint deadline) noexcept {
  List all;
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    all.swap(replicas_);
  }
  for (const auto& replica : all) replica->engine->close(deadline - monotonic_now());
}

std::vector<std::shared_ptr<Engine>> Replicas::engines() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Engine>> all;
  all.reserve(replicas_.size());
  for (const auto& replica : replicas_) all.push_back(replica->engine);
  return all;
}

}  // namespace lumapool::detail
