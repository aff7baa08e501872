// installation.cc: finds or makes the pool for an address, and closes those that nobody uses.
#include "qt/installation.h"

#include <algorithm>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace lumapool::qt {
namespace {

// An application may open thousands of files in turn, or be given many wrong passwords.
constexpr std::ptrdiff_t most_unused_sites = 16;

}  // namespace

std::shared_ptr<Site> Installation::site_for(const Address& address) try {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(sites_, address, &Site::address);
  if (known != sites_.end()) {
    std::rotate(sites_.begin(), known, known + 1);
    return sites_.front();
  }
  std::ptrdiff_t spared = 0;
  std::erase_if(sites_, [&](const std::shared_ptr<Site>& site) {
    return site.use_count() == 1 && ++spared > most_unused_sites &&
           close_in_background(site->pool());
  });
  Config config = config_;
  if (++made_ > 1) config.pool_name += "-" + std::to_string(made_);
  return *sites_.insert(sites_.begin(),
                        std::make_shared<Site>(address, std::move(config), dropped_cap_));
} catch (const std::system_error& error) {  // QSqlDatabase's callers expect no exception.
  throw ConnectionError(std::string("cannot start a pool: ") + error.what(), "08001");
}

void Installation::forget(const std::shared_ptr<Site>& site) {
  const std::scoped_lock lock(mutex_);
  std::erase(sites_, site);
}

Sites Installation::sites() const {
  const std::scoped_lock lock(mutex_);
  return sites_;
}

void Installation::end() {
  ended_ = true;
  std::unique_lock lock(mutex_);
  const Sites open = std::exchange(sites_, {});
  const auto closing = std::exchange(closing_, {});
  lock.unlock();
  for (const std::shared_ptr<Site>& site : open) site->pool()->close();
  for (const std::weak_ptr<Pool>& pool : closing) {
    if (const std::shared_ptr<Pool> unfinished = pool.lock()) unfinished->close();
  }
}

// A fork cannot wait for the mutex instead, as its holder may want locks that the fork has taken.
void Installation::abandon_pools() {
  std::construct_at(&mutex_);
  std::construct_at(&sites_);
  std::construct_at(&closing_);
}

// A pool waits for its connections to close, and open() must not.
bool Installation::close_in_background(const std::shared_ptr<Pool>& pool) try {
  std::thread([pool] { pool->close(); }).detach();
  std::erase_if(closing_, [](const std::weak_ptr<Pool>& each) { return each.expired(); });
  closing_.push_back(pool);
  return true;
} catch (const std::system_error&) {
  return false;
}

}  // namespace lumapool::qt
