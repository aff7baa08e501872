// dialer.h: which server to connect to, and when. It decides only: no clock, lock or driver.
//
// Connects go side by side to a server that has just answered. Any other gets one probe at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/pool/lifecycle.h"

namespace lumapool::detail {

class Dialer {
 public:
  struct Attempt {
    std::uint64_t id = 0;
    std::size_t server = 0;
    TimePoint started{};
  };

  struct Need {
    int connects = 0;  // To have under way.
    int room = 0;      // Below maximum_pool_size.
    bool someone_waits = false;
    Duration connection_timeout{};
    // A server that has not failed since then is tried at once, whatever its back-off.
    TimePoint insist_since = TimePoint::min();
  };

  struct Plan {
    std::vector<Attempt> start{};
    TimePoint look_again = never;
  };

  explicit Dialer(std::size_t server_count) : servers_(server_count) {}

  Plan plan(Need need, TimePoint now);
  // False if the connection is not wanted, as another server answered first.
  bool succeeded(const Attempt& attempt, TimePoint now);
  // False if that is old news, as the server has answered since.
  bool failed(const Attempt& attempt, TimePoint now, bool refused, double chance);
  // The settings have changed, so what failed may work now.
  void forgive();
  // The servers are others now. Connects under way still take up room, for a while.
  void start_over(std::size_t server_count, TimePoint now);
  // It ended without an answer that matters.
  void forget(const Attempt& attempt);

  [[nodiscard]] std::size_t current() const { return current_; }
  [[nodiscard]] int under_way() const { return static_cast<int>(attempts_.size()); }
  // Of a server that has been given up on: whether it did not even refuse.
  [[nodiscard]] bool is_silent(std::size_t server) const {
    return servers_[server].failed.in_a_row == 0;
  }
  // The time since which every server has failed; TimePoint::min() if one has not.
  [[nodiscard]] TimePoint all_failed_since() const;

 private:
  struct Server {
    FailedConnects failed{};
    int unanswered = 0;  // Probes written off in a row.
    TimePoint last_answer = TimePoint::min();
  };

  TimePoint write_off_silent(const Need& need, TimePoint now);
  void plan_for(std::size_t server, const Need& need, TimePoint now, Plan& plan);
  [[nodiscard]] TimePoint silent_since(const Attempt& attempt) const;
  [[nodiscard]] TimePoint given_up_at(std::size_t server) const;

  std::vector<Server> servers_;
  std::vector<Attempt> attempts_;  // Oldest first, without those written off.
  std::vector<Attempt> outdated_;
  TimePoint outdated_until_{};
  std::size_t current_ = 0;
  bool trusted_ = false;  // The current server's latest connect succeeded.
  std::optional<Duration> usual_connect_;
  std::uint64_t last_id_ = 0;
};

}  // namespace lumapool::detail
