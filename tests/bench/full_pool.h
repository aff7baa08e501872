// full_pool.h: lumapool as a contender.
#pragma once

#include <lumapool/lumapool.h>

#include <string>
#include <utility>
#include <vector>

namespace lumapool::bench {

/// A pool with all of its connections open, and otherwise default settings.
class FullPool {
 public:
  FullPool(const std::string& url, int size) : FullPool(Config{.url = url}, size) {}
  FullPool(Config config, int size) : pool_(with_size(std::move(config), size)) {
    std::vector<Lease> all(size);
    for (Lease& lease : all) lease = pool_.acquire();
  }

  Pool& pool() { return pool_; }
  void borrow() { const Lease lease = pool_.acquire(); }
  int select_stock(int id) {
    return pool_.query_value<int>("SELECT stock FROM item WHERE id = ?", id);
  }

 private:
  static Config with_size(Config config, int size) {
    config.maximum_pool_size = config.minimum_idle = size;
    return config;
  }

  Pool pool_;
};

}  // namespace lumapool::bench
