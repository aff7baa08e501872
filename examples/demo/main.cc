// main.cc: `./dev demo [URL]`: many threads share a small pool, which then reports on itself.
#include <fmt/format.h>
#include <httplib.h>
#include <lumapool/lumapool.h>
#include <lumapool/metrics.h>

#include <QCoreApplication>
#include <QTemporaryDir>
#include <sstream>
#include <stdexcept>

#include "examples/demo/bank.h"

namespace {

using namespace std::chrono_literals;

constexpr int threads = 16;
constexpr int connections = 4;

/// Prints the connections by state and the count of borrows, from a scrape over HTTP.
void scrape(int port) {
  const httplib::Result page = httplib::Client("127.0.0.1", port).Get("/metrics");
  if (!page || page->status != 200) throw std::runtime_error("cannot get /metrics");
  fmt::print("  from http://127.0.0.1:{}/metrics:\n", port);
  std::istringstream lines(page->body);
  int shown = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("lumapool_connections{") && !line.starts_with("lumapool_borrows"))
      continue;
    fmt::print("    {}\n", line);
    ++shown;
  }
  if (shown == 0) throw std::runtime_error("/metrics has no figures for the pool");
}

void show(const std::string& url, const std::string& init_sql = "") {
  lumapool::Pool pool({.url = url,
                       .pool_name = "demo",
                       .maximum_pool_size = connections,
                       .connection_init_sql = init_sql});
  lumapool::metrics::Server server("127.0.0.1:0");
  server.watch(pool);
  // The scheme alone, as the rest may hold a password.
  fmt::print("{}: {} threads share {} connections\n", url.substr(0, url.find(':')), threads,
             connections);

  demo::Bank bank(pool);
  const auto start = std::chrono::steady_clock::now();
  const demo::Work work = bank.serve(threads, 1s);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  bank.audit(work);
  fmt::print("  {} reads and {} transfers in {:.1f} s: {:.0f} a second; the totals are right\n",
             work.reads, work.transfers, took.count(),
             static_cast<double>(work.reads + work.transfers) / took.count());

  const lumapool::Stats stats = pool.stats();
  fmt::print("  pool: {} borrows, {} timeouts, {} connections opened, {} idle, {} active\n",
             stats.acquired, stats.timeouts, stats.opened, stats.idle, stats.active);
  scrape(server.port());
}

void show_each_plugin_on_sqlite() {
  const QTemporaryDir folder;
  if (!folder.isValid()) throw std::runtime_error(folder.errorString().toStdString());
  const std::string file = folder.filePath("demo.db").toStdString();
  lumapool::Pool({.url = "sqlite:" + file}).acquire().execute("PRAGMA journal_mode = WAL");
  for (const char* plugin : {"sqlite:", "odbc:Driver=SQLite3;Database=", "qt+sqlite:"}) {
    show(plugin + file, "PRAGMA synchronous = NORMAL");
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    fmt::print(stderr, "usage: ./dev demo [URL]\n");
    return 2;
  }
  const std::string url = argc == 2 ? argv[1] : "";
  const QCoreApplication application(argc, argv);  // Qt's drivers need one.
  try {
    if (url.empty()) {
      show_each_plugin_on_sqlite();
    } else {
      show(url);
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "demo: {}\n", error.what());
    return 1;
  }
}
