// pool_of_one.h: settings under which a second borrower has to wait.
#pragma once

#include <future>
#include <utility>

#include "tests/support/eventually.h"
#include "tests/unit/fixture.h"

namespace lumapool::test {

class PoolOfOne : public WithFakeServer {
 protected:
  PoolOfOne() { config.maximum_pool_size = 1; }

  // Returns once the new thread is in the queue.
  template <typename Borrow>
  auto queue_up(Pool& pool, Borrow borrow) {
    const int before = pool.stats().waiting;
    auto outcome = std::async(std::launch::async, std::move(borrow));
    EXPECT_TRUE(eventually([&] { return pool.stats().waiting > before; }));
    return outcome;
  }
};

}  // namespace lumapool::test
