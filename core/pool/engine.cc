// engine.cc: starts, reconfigures and closes a pool.
#include "core/pool/engine.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/secrets.h"
#include "core/config/settings.h"
#include "core/plugin/loader.h"
#include "core/workers/workers.h"

namespace lumapool::detail {
namespace {

Config named(Config config) {
  static std::atomic<int> unnamed_pools{0};
  if (config.pool_name.empty()) config.pool_name = fmt::format("pool-{}", ++unnamed_pools);
  return config;
}

}  // namespace

Engine::Engine(Config config, std::unique_ptr<Runtime> runtime, DriverFinder find_driver)
    : tick_(runtime->now()),
      runtime_(std::move(runtime)),
      find_driver_(std::move(find_driver)),
      config_(std::make_shared<Config>(named(checked(std::move(config))))),
      log_(*config_, *runtime_),
      sources_(sources_for(*config_, {})),
      dialer_(sources_.size()),
      connect_problems_(sources_.size()),
      offsets_(runtime_->offsets()) {
  statement_timeout_ = config_->statement_timeout;
  statistics_->set_slow_threshold(config_->slow_statement_threshold);
  if (config_->statistics) keep_statistics();
}

std::shared_ptr<Engine> Engine::start(Config config) {
  return start(std::move(config), make_system_runtime(),
               [](std::string_view url) { return load_plugin(plugin_name_for(url)); });
}

std::shared_ptr<Engine> Engine::start(Config config, std::unique_ptr<Runtime> runtime,
                                      DriverFinder find_driver) {
  const bool lazy = config.lazy;
  auto engine =
      std::make_shared<Engine>(std::move(config), std::move(runtime), std::move(find_driver));
  engine->log_slow_statements();
  engine->runtime_->start_housekeeper(
      [engine](std::span<const std::uint64_t> hung_up) { return engine->keep_house(hung_up); });
  try {
    if (!lazy) engine->await_first_connection();
  } catch (...) {
    engine->close(std::chrono::milliseconds(25));  // The caller has waited long enough.
    throw;
  }
  return engine;
}

Engine::Sources Engine::sources_for(const Config& config, const Sources& known) const {
  std::vector<std::string> urls{config.url};
  urls.insert(urls.end(), config.failover_urls.begin(), config.failover_urls.end());
  Sources sources;
  for (const std::string& url : urls) {
    // A source that stays keeps its in-memory database.
    const auto same = std::ranges::find(known, url, &Source::url);
    sources.push_back(same != known.end() ? *same
                                          : std::make_shared<Source>(url, find_driver_(url)));
  }
  return sources;
}

void Engine::await_first_connection() {
  Lock lock(*this);
  const TimePoint began = read_clock();
  awake_ = starting_ = true;
  wake_by(supply(began));
  const auto has_failed = [&] { return login_refused_ || dialer_.all_failed_since() >= began; };
  progress_.wait_until(lock.native(), after(began, config_->connection_timeout),
                       [&] { return totals_.opened > 0 || has_failed(); });
  starting_ = false;
  if (totals_.opened > 0) return;
  if (login_refused_ || (has_failed() && sources_.size() == 1))
    std::rethrow_exception(connect_error_);

  std::vector<std::string> problems = connect_problems_;
  for (std::size_t server = 0; server < problems.size(); ++server) {
    if (!problems[server].empty()) continue;
    problems[server] = fmt::format("no answer from {} within connection_timeout ({})",
                                   hide_passwords(sources_[server]->url()),
                                   show_duration(config_->connection_timeout));
  }
  throw ConnectionError(fmt::format("pool '{}': {}", config_->pool_name, fmt::join(problems, "; ")),
                        "08001");
}

void Engine::reconfigure(Config config) {
  check_process();
  Sources sources;
  {
    const Lock lock(*this);
    config.pool_name = config_->pool_name;
    config.on_log = config_->on_log;
    sources = sources_;
  }
  std::shared_ptr<const Config> fresh = std::make_shared<Config>(checked(std::move(config)));
  sources = sources_for(*fresh, sources);
  if (fresh->statistics) keep_statistics();

  // Swapped, so that the old settings' callbacks are destroyed outside the lock.
  const Lock lock(*this);
  if (closed_) std::rethrow_exception(closed_error());
  const TimePoint now = read_clock();
  const bool reconnects = needs_new_connections(*config_, *fresh);
  config_.swap(fresh);
  statement_timeout_ = config_->statement_timeout;
  statistics_->set_slow_threshold(config_->slow_statement_threshold);
  dialer_.forgive();
  if (reconnects) {
    sources_.swap(sources);
    dialer_.start_over(sources_.size(), now);
    connect_problems_.assign(sources_.size(), "");
    ++generation_;
    retire_where(CloseReason::evicted, [](Member&) { return true; }, now);
  }
  // If the pool has shrunk, idle connections go first.
  int excess =
      static_cast<int>(members_where([](Member& member) { return !member.retiring; }).size()) -
      config_->maximum_pool_size;
  for (const bool lent : {false, true}) {
    retire_where(
        CloseReason::evicted,
        [&](Member& member) {
          return (member.entry->current_state() == EntryState::in_use) == lent && excess-- > 0;
        },
        now);
  }
  runtime_->wake_housekeeper();
}

void Engine::soft_evict() {
  check_process();
  const Lock lock(*this);
  retire_where(CloseReason::evicted, [](Member&) { return true; }, read_clock());
}

void Engine::set_suspended(bool suspended) {
  check_process();
  const Lock lock(*this);
  const TimePoint now = read_clock();
  suspended_ = suspended;
  if (suspended) recall(members_where([](Member&) { return true; }), now);
  wake_by(supply(now));
}

void Engine::close(Duration longest_wait) noexcept {
  if (is_inherited()) return;
  // A waiter or a callback that this wakes may destroy the Pool.
  const std::shared_ptr<Engine> alive = shared_from_this();
  const TimePoint deadline = after(monotonic_now(), longest_wait);
  {
    Lock lock(*this);
    if (std::exchange(closed_, true)) {
      // The first caller waits for the workers, so none of them may wait for it.
      if (!Workers::is_worker_thread())
        progress_.wait_until(lock.native(), deadline, [&] { return close_ended_.load(); });
      return;
    }
    while (Waiter* waiter = bag_.waiters().oldest()) bag_.dismiss(*waiter, closed_error());
    retire_where(CloseReason::pool_closed, [](Member&) { return true; }, read_clock());
  }
  runtime_->drain_workers(deadline);
  log_.close();
  bool leases_remain = false;
  {
    const Lock lock(*this);
    while (!in_chores_.empty()) abandon(**in_chores_.begin(), read_clock());
    leases_remain = !members_.empty();
  }
  if (!leases_remain) runtime_->join_housekeeper();  // Else it stays, for their deadlines.
  const Lock lock(*this);
  close_ended_ = true;
  progress_.notify_all();
}

std::shared_ptr<const Config> Engine::config() const {
  check_process();
  const std::scoped_lock lock(mutex_);
  return config_;
}

std::string Engine::current_url() const {
  const std::scoped_lock lock(mutex_);
  return sources_[dialer_.current()]->url();
}

void Engine::check_process() const {
  if (!is_inherited()) return;
  throw PoolClosedError(
      "this pool belongs to the parent of this forked process; make a new one here");
}

std::exception_ptr Engine::closed_error() const {
  return std::make_exception_ptr(
      PoolClosedError(fmt::format("pool '{}' is closed", config_->pool_name)));
}

// The tick's line is read by every borrow, so it is written only when that tells them something.
TimePoint Engine::read_clock() {
  const TimePoint now = runtime_->now();
  if (now - tick_.load(std::memory_order_relaxed) >= std::chrono::milliseconds(1)) {
    tick_.store(now, std::memory_order_relaxed);
  }
  return now;
}

}  // namespace lumapool::detail
