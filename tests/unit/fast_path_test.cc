// fast_path_test.cc: a clean borrow and return allocates nothing.
#include <cstdlib>

#include "core/sql/access.h"
#include "tests/unit/clocked_pool.h"

namespace {

thread_local int allocations = 0;

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  return malloc(size);
}
void operator delete(void* memory) noexcept { free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { free(memory); }

namespace lumapool::test {
namespace {

using FastPath = OnFakeClock;

TEST_F(FastPath, AllocatesNothing) {
  start();
  burst(3);
  const auto hold_three = [&] {
    std::array<Lease, 3> leases;
    for (Lease& lease : leases) lease = detail::Access::lease(engine->borrow({}));
  };
  const int before = allocations;
  for (int round = 0; round < 1000; ++round) hold_three();
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(engine->stats().idle, engine->stats().total);
}

}  // namespace
}  // namespace lumapool::test
