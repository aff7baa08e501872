// fixture.h: what the core's tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <mutex>
#include <string>

#include "lumapool/lumapool.h"
#include "tests/unit/fake_server.h"

namespace lumapool::test {

using namespace std::chrono_literals;
using State = FakeServer::State;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

inline FakeSession& session_of(Lease& lease) {
  return *static_cast<FakeSession*>(lease.native_handle("fake", leaves_state_unchanged));
}

// A fake server, and settings that reach it and keep the log.
class WithFakeServer : public testing::Test {
 protected:
  WithFakeServer() {
    config.url = server.url();
    config.pool_name = "test";
    config.on_log = [this](LogLevel /*level*/, std::string_view line) {
      const std::scoped_lock lock(mutex_);
      log_.append(line).append("\n");
    };
  }

  std::string log() {
    const std::scoped_lock lock(mutex_);
    return log_;
  }

  FakeServer server;
  FakeServer standby;
  Config config;

 private:
  std::mutex mutex_;
  std::string log_;
};

}  // namespace lumapool::test
