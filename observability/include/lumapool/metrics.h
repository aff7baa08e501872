// metrics.h: shows pools to Prometheus, and to people on a status page.
#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lumapool/monitor.h"

namespace lumapool::metrics {

namespace detail {
class HttpServer;
class Watchlist;
}  // namespace detail

enum class Names : std::uint8_t {
  lumapool,
  hikaricp,             ///< Those of HikariCP's Prometheus tracker, where it has the metric.
  hikaricp_micrometer,  ///< Those that HikariCP has through Micrometer, as in Spring Boot.
};

/// For a Collector or a Server.
struct Options {
  Names names = Names::lumapool;
  /// How many of each pool's statements, the heaviest, get series of their own.
  std::size_t statement_series = 10;
  /// Host names under which a Server answers, beside IP addresses, `localhost`, the machine's name
  /// and the name in its address. Refusing others keeps a web site from posing as the server.
  std::vector<std::string> allowed_hosts{};
};

/// Reads pools at each scrape of a prometheus::Exposer. Safe from any thread, and throws nothing of
/// lumapool's. It keeps no pool alive, so either may end first.
class LUMAPOOL_API Collector : public prometheus::Collectable {
 public:
  explicit Collector(Options options = {});
  ~Collector() override;

  /// Turns the pool's statistics on, and shows it and its replicas until it closes.
  void watch(Pool& pool);
  /// The same for every pool of the process, now and later, such as those of qt::install().
  void watch_all();

  /// Touches no connection.
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  friend class Server;
  Options options_;
  std::unique_ptr<detail::Watchlist> pools_;
};

/// Serves /metrics, /status.json and the status page at /, from one thread of its own.
/// It changes no signal handler. Safe from any thread.
class LUMAPOOL_API Server {
 public:
  /// Listens on HOST:PORT. Without a host it takes 127.0.0.1, and with port 0 any free one.
  /// Throws ConfigError if the address is malformed or taken, and Error if no thread can start.
  explicit Server(std::string_view address = "127.0.0.1:9464", Options options = {});
  /// Stops listening, and waits for its thread.
  ~Server();

  /// As in Collector.
  void watch(Pool& pool) { collector_.watch(pool); }
  void watch_all() { collector_.watch_all(); }

  /// The port that it listens on.
  [[nodiscard]] int port() const;

 private:
  Collector collector_;
  std::unique_ptr<detail::HttpServer> http_;
};

}  // namespace lumapool::metrics
