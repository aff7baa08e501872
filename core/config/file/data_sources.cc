// data_sources.cc: opens a file's pools on demand, and keeps them in step with it.
#include "lumapool/data_sources.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <future>
#include <mutex>
#include <ranges>
#include <shared_mutex>
#include <utility>

#include "core/config/file/config_file.h"
#include "core/config/file/names.h"
#include "core/config/settings.h"

namespace lumapool {
namespace {

using Pools = std::map<std::string, std::unique_ptr<Pool>, std::less<>>;

// Throws unless a pool could start with these settings.
void try_out(Config fresh, const Config& current) {
  if (!detail::needs_new_connections(detail::checked(fresh), current) &&
      fresh.password == current.password && fresh.password_file == current.password_file) {
    return;
  }
  fresh.minimum_idle = 0;
  fresh.lazy = false;
  const Pool trial(std::move(fresh));
}

}  // namespace

class DataSources::State {
 public:
  State(const std::string& file, Customize customize)
      : file_(std::filesystem::absolute(file.empty() ? "." : file)),
        customize_(std::move(customize)),
        configs_(read()) {}

  Pool& get(std::string_view name) {
    std::atomic<const Pools::value_type*>& hint =
        hints_[std::hash<std::string_view>()(name) % hints_.size()];
    // Acquire: pairs with the release below, for the name and the pool.
    const Pools::value_type* seen = hint.load(std::memory_order_acquire);
    if (seen != nullptr && seen->first == name) return *seen->second;
    {
      const std::shared_lock lock(mutex_);
      const auto open = pools_.find(name);
      if (open != pools_.end() && configs_.contains(name)) {
        hint.store(&*open, std::memory_order_release);
        return *open->second;
      }
    }
    return open_once(name);
  }

  std::vector<std::string> names() const {
    const std::shared_lock lock(mutex_);
    const auto keys = std::views::keys(configs_);
    return {keys.begin(), keys.end()};
  }

  Config config(std::string_view name) const {
    const std::shared_lock lock(mutex_);
    return config_of(name);
  }

  void reload() {
    const std::scoped_lock one_at_a_time(reload_mutex_);
    detail::NamedConfigs fresh = read();
    std::vector<std::pair<Pool*, Config>> changes;
    {
      const std::shared_lock lock(mutex_);
      for (const auto& [name, pool] : pools_) {
        if (fresh.contains(name)) changes.emplace_back(pool.get(), fresh.at(name));
      }
    }
    for (const auto& [pool, settings] : changes) try_out(settings, pool->config());

    const std::scoped_lock lock(mutex_);
    configs_.swap(fresh);
    ++reads_;
    for (auto& hint : hints_) hint = nullptr;  // Its name may have left the file.
    for (const auto& [name, pool] : pools_) follow_file(name, *pool);
  }

 private:
  detail::NamedConfigs read() const {
    detail::NamedConfigs configs = detail::read_config_file(file_);
    for (auto& [name, settings] : configs) {
      if (customize_) customize_(name, settings);
      detail::checked(settings);
    }
    return configs;
  }

  // Callers that come together share one attempt, and other names are not held up by it.
  Pool& open_once(std::string_view name) {
    std::packaged_task<Pool&()> attempt;
    std::shared_future<Pool&> outcome;
    {
      const std::scoped_lock lock(mutex_);
      Config settings = config_of(name);
      if (const auto open = pools_.find(name); open != pools_.end()) return *open->second;
      const auto [opening, is_new] = opening_.try_emplace(std::string(name));
      if (is_new) {
        attempt = std::packaged_task<Pool&()>(
            [this, key = opening->first, settings = std::move(settings), read = reads_] {
              return std::ref(open(key, settings, read));
            });
        opening->second = attempt.get_future();
      }
      outcome = opening->second;
    }
    if (attempt.valid()) {
      attempt();
      const std::scoped_lock lock(mutex_);
      opening_.erase(opening_.find(name));
    }
    return outcome.get();
  }

  Pool& open(const std::string& name, const Config& settings, std::uint64_t read) {
    auto pool = std::make_unique<Pool>(settings);
    const std::scoped_lock lock(mutex_);
    if (read != reads_) follow_file(name, *pool);
    return *(pools_[name] = std::move(pool));
  }

  void follow_file(const std::string& name, Pool& pool) const {
    if (!configs_.contains(name)) return;
    try {
      pool.reconfigure(configs_.at(name));
    } catch (const PoolClosedError&) {  // NOLINT(bugprone-empty-catch): its user is done with it.
    }
  }

  const Config& config_of(std::string_view name) const {
    if (const auto found = configs_.find(name); found != configs_.end()) return found->second;
    const auto keys = std::views::keys(configs_);
    const std::vector<std::string_view> known(keys.begin(), keys.end());
    throw ConfigError(fmt::format("{} has no [pools.{}]; the nearest is {}", file_.string(), name,
                                  detail::nearest(name, known)));
  }

  const std::filesystem::path file_;
  const Customize customize_;
  std::mutex reload_mutex_;

  mutable std::shared_mutex mutex_;  // Guards the rest.
  detail::NamedConfigs configs_;
  std::uint64_t reads_ = 0;
  std::map<std::string, std::shared_future<Pool&>, std::less<>> opening_;
  Pools pools_;  // Only grows.
  // By the hash of a name, and read with no lock: the last pool that was found there.
  std::array<std::atomic<const Pools::value_type*>, 1024> hints_{};
};

DataSources::DataSources(const std::string& file, Customize customize)
    : state_(std::make_unique<State>(file, std::move(customize))) {}

DataSources::~DataSources() = default;

Pool& DataSources::get(std::string_view name) { return state_->get(name); }

std::vector<std::string> DataSources::names() const { return state_->names(); }

Config DataSources::config(std::string_view name) const { return state_->config(name); }

void DataSources::reload() { state_->reload(); }

}  // namespace lumapool
