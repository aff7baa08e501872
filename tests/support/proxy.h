// proxy.h: a loopback TCP relay that plays a slow, broken or silent network.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace lumapool::test {

/// Any thread may call any member, and a change is in force when the call returns.
class Proxy {
 public:
  explicit Proxy(int server_port);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  [[nodiscard]] int port() const;

  /// As a load balancer may.
  void send_new_connections_to(int server_port);
  /// Each new connection waits this long before it reaches the server.
  void delay_connects(std::chrono::milliseconds delay);
  /// Closes every connection at both ends.
  void cut();
  /// The next request that holds `text` reaches the server, and its connection is cut in place of
  /// the answer.
  void cut_answer_to(std::string text);
  /// Today's connections stay open and carry nothing, as behind a firewall that forgot them. New
  /// ones work. A frozen connection ends when its client hangs up.
  void freeze_existing();
  /// New connections are accepted and then frozen too.
  void freeze();
  /// New connections work again, and the frozen ones stay so.
  void serve_new_connections();
  /// Everything flows again, starting with what was held back.
  void thaw();

  [[nodiscard]] int open_connections() const;
  [[nodiscard]] int peak_connections() const;
  [[nodiscard]] int accepted_connections() const;
  /// How often a server has begun to answer a client.
  [[nodiscard]] std::int64_t round_trips() const;

 private:
  class Relay;
  std::unique_ptr<Relay> relay_;
};

}  // namespace lumapool::test
