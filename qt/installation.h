// installation.h: the settings that install() has for one driver, and the pools made from them.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "qt/site.h"

namespace lumapool::qt {

using Sites = std::vector<std::shared_ptr<Site>>;

class Installation {
 public:
  Installation(Config config, std::optional<int> dropped_cap)
      : config_(std::move(config)), dropped_cap_(dropped_cap) {}

  // Makes one if there is none.
  std::shared_ptr<Site> site_for(const Address& address);
  void forget(const std::shared_ptr<Site>& site);
  [[nodiscard]] Sites sites() const;

  // Closes the pools.
  void end();
  [[nodiscard]] bool has_ended() const { return ended_; }
  // For a forked child. The pools are the parent's, and one of its threads may have been among
  // them.
  void abandon_pools();

 private:
  bool close_in_background(const std::shared_ptr<Pool>& pool);  // False if no thread can start.

  const Config config_;
  const std::optional<int> dropped_cap_;
  std::atomic<bool> ended_{false};
  mutable std::mutex mutex_;  // Guards the rest.
  Sites sites_;               // The latest opened first.
  std::vector<std::weak_ptr<Pool>> closing_;
  int made_ = 0;
};

}  // namespace lumapool::qt
