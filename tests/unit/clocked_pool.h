// clocked_pool.h: a test of a pool's engine on a fake clock.
#pragma once

#include <deque>
#include <memory>

#include "core/pool/engine.h"
#include "tests/unit/fake_runtime.h"
#include "tests/unit/fixture.h"

namespace lumapool::test {

class OnFakeClock : public WithFakeServer {
 protected:
  struct Borrow {
    Lease lease;
    std::string error;
  };

  void TearDown() override {
    engine->close({});
    borrows_.clear();
    runtime.finish();
  }

  // The constructor's wait would block the only thread, so the pool is lazy, and a borrow wakes it.
  void start_lazily() {
    config.lazy = true;
    engine = detail::Engine::start(config, std::move(owned_runtime_),
                                   [](std::string_view) { return *lumapool_driver_entry(); });
  }
  void start() {
    start_lazily();
    Borrow& first = ask();
    advance(runtime.connect_takes * 2);
    ASSERT_TRUE(first.lease) << first.error;
    first.lease.release();
  }

  Borrow& ask(std::source_location where = std::source_location::current()) {
    Borrow& borrow = borrows_.emplace_back();
    engine->borrow_async({.where = where}, [&borrow](Lease lease, const std::exception_ptr& error) {
      borrow.lease = std::move(lease);
      try {
        if (error) std::rethrow_exception(error);
      } catch (const Error& thrown) {
        borrow.error = thrown.what();
      }
    });
    advance(0s);
    return borrow;
  }
  Lease take(std::source_location where = std::source_location::current()) {
    return std::move(ask(where).lease);
  }
  int next_session() {
    Lease lease = take();
    return session_of(lease).number;
  }
  // Leaves that many connections idle.
  void burst(int size) {
    std::vector<Lease> held(size);
    for (Lease& lease : held) lease = take();
  }

  void advance(detail::Duration length) { runtime.advance(length); }
  int open() { return server.state().open; }
  std::uint64_t closes(CloseReason reason) {
    return engine->snapshot()->counters.closes.at(static_cast<std::size_t>(reason));
  }

 private:
  std::unique_ptr<FakeRuntime> owned_runtime_ = std::make_unique<FakeRuntime>();
  std::deque<Borrow> borrows_;

 protected:
  FakeRuntime& runtime = *owned_runtime_;
  std::shared_ptr<detail::Engine> engine;
};

}  // namespace lumapool::test
