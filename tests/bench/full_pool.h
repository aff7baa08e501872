// full_pool.h: lumapool as a contender.
#pragma once

#include <lumapool/lumapool.h>

#include <string>
#include <vector>

namespace lumapool::bench {

/// A pool with all of its connections open, and otherwise default settings.
class FullPool {
 public:
  FullPool(const std::string& url, int size)
      : pool_({.url = url, .maximum_pool_size = size, .minimum_idle = size}) {
    std::vector<Lease> all(size);
    for (Lease& lease : all) lease = pool_.acquire();
  }

  Pool& pool() { return pool_; }
  void borrow() { const Lease lease = pool_.acquire(); }
  int select_stock(int id) {
    return pool_.query_value<int>("SELECT stock FROM item WHERE id = ?", id);
  }

 private:
  Pool pool_;
};

}  // namespace lumapool::bench
