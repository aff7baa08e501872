// metrics.cc: `./dev bench metrics`: what watching a pool costs its borrows and queries.
#include <fmt/format.h>
#include <lumapool/metrics.h>
#include <sched.h>

#include <algorithm>
#include <list>
#include <system_error>

#include "tests/bench/full_pool.h"
#include "tests/bench/page.h"
#include "tests/bench/peers/peers.h"
#include "tests/bench/race.h"

namespace lumapool::bench {
namespace {

using namespace std::chrono_literals;

constexpr const char* watched = "watched";
constexpr const char* unwatched = "unwatched";
constexpr const char* hikari = "HikariCP";

// With all of it on, and read each second by both a scraper and the status page.
class WatchedPool : public FullPool {
 public:
  WatchedPool(const std::string& url, int size) : FullPool(url, size) {
    Config config = pool().config();
    config.slow_statement_threshold = 1s;
    pool().reconfigure(config);
    server_.watch(pool());
  }
  WatchedPool(const WatchedPool&) = delete;
  WatchedPool& operator=(const WatchedPool&) = delete;
  ~WatchedPool() { done_.set_value(); }

 private:
  metrics::Server server_{":0"};
  std::promise<void> done_;
  std::jthread scraper_{[this, done = done_.get_future()] {
    while (done.wait_for(1s) == std::future_status::timeout) {
      for (const char* path : {"/metrics", "/status.json"}) page_at(server_.port(), path);
    }
  }};
};

template <typename Pool>
std::unique_ptr<Contender> open_ours(const Database& database, int size) {
  return std::make_unique<InProcess<Pool>>(database.url(), size);
}

void print_borrow_table(const Race& race, const Database& database) {
  print_head(
      "Borrow + return: millions of cycles a second",
      {"threads / pool", watched, unwatched, "HikariCP, no metrics", "watched over HikariCP"});
  for (const auto& [threads, size] : race.rows) {
    std::map<std::string, double> scores = race.run(database, Workload::borrow, {threads, size});
    std::vector<std::string> cells{fmt::format("{} / {}", threads, size)};
    for (const char* name : {watched, unwatched, hikari}) {
      cells.push_back(fmt::format("{:.1f}", scores[name] / 1e6));
    }
    cells.push_back(ratio_cell(scores[watched], scores[hikari], 2));
    print_row(cells);
  }
}

void pin(pid_t thread, int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  if (sched_setaffinity(thread, sizeof cores, &cores) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
  }
}

// A query to a server process on another core takes several times as long. On the caller's, it is
// steady, and at its fastest.
void share_this_core(FullPool& full) {
  const int core = sched_getcpu();
  pin(0, core);
  pin(full.pool().query_value<int>("SELECT pg_backend_pid()"), core);
}

// The difference is far less than the noise from one round to the next, so the two pools take
// turns of a few queries each. Each round has new ones, as one may be the luckier.
void print_query_row(const Race& race, const std::string& name, const std::string& url) {
  constexpr int queries_in_turn = 50;
  const bool has_server = !url.starts_with("sqlite:");
  const auto time_turn = [](FullPool& full) {
    const Clock::time_point start = Clock::now();
    for (int id = 0; id < queries_in_turn; ++id) {
      if (full.pool().query_value<int>("SELECT 1 + ?", id) != id + 1) throw std::logic_error("sum");
    }
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count() /
           queries_in_turn;
  };
  std::vector<double> base;
  std::vector<double> extra;
  for (int round = 0; round < 4 * race.rounds; ++round) {
    FullPool plain(url, 1);
    WatchedPool seen(url, 1);
    if (has_server) {
      share_this_core(plain);
      share_this_core(seen);
    }
    const auto end = Clock::now() + std::chrono::milliseconds(race.round_milliseconds) / 2;
    while (Clock::now() < end) {
      base.push_back(time_turn(plain));
      extra.push_back(time_turn(seen) - base.back());
    }
  }
  const double share = median(extra) / median(base);
  const char* verdict = share < 0.03 ? ": under 3% met" : ": under 3% MISSED";
  if (share < -0.03) verdict = ": too noisy to tell";
  print_row({name, fmt::format("{:.2f} µs", median(base)), fmt::format("{:+.2f} µs", median(extra)),
             fmt::format("{:+.1f}%{}", 100 * share, has_server ? verdict : "")});
}

void print_scrape_table() {
  constexpr int pool_count = 100;
  constexpr int statements = 1000;
  metrics::Server server(":0");
  std::list<FullPool> pools;
  for (int made = 0; made < pool_count; ++made) {
    Pool& pool = pools.emplace_back("sqlite::memory:", 10).pool();
    server.watch(pool);
    for (int index = 0; index < statements; ++index) {
      pool.execute(fmt::format("SELECT name AS n{} FROM sqlite_master WHERE type = ?", index), "");
    }
  }
  print_head(fmt::format("A scrape over HTTP: {} pools, each with 10 connections and {} statements",
                         pool_count, statements),
             {"series", "size", "median time", "goal: 50 ms"});
  std::vector<double> times(21);
  std::string page;
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    page = page_at(server.port(), "/metrics");
    time = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }
  print_row({std::to_string(std::ranges::count(page, '\n') - std::ranges::count(page, '#')),
             fmt::format("{} KiB", page.size() / 1024), fmt::format("{:.1f} ms", median(times)),
             median(times) < 50 ? "met" : "MISSED"});
}

void run(int argc, char** argv) {
  Race race{.entrants = {{watched, open_ours<WatchedPool>},
                         {unwatched, open_ours<FullPool>},
                         {hikari, open_hikari}},
            .rows = {{1, 10}, {2, 10}, {8, 32}, {16, 4}, {64, 8}},
            .tables = {"borrow", "query", "scrape"}};
  race.read_options(argc, argv);
  const Database database;
  print_machine();
  for (const std::string& table : race.tables) {
    if (table == "borrow") print_borrow_table(race, database);
    if (table == "scrape") print_scrape_table();
    if (table != "query") continue;
    print_head("Borrow, SELECT 1 + ?, return", {"", unwatched, "added when watched", ""});
    // On a thread of its own, as it stays pinned.
    std::async(std::launch::async, print_query_row, race, "PostgreSQL", database.url()).get();
    print_query_row(race, "SQLite in memory", "sqlite::memory:");
  }
}

}  // namespace
}  // namespace lumapool::bench

int main(int argc, char** argv) {
  return lumapool::bench::exit_code_of([&] { lumapool::bench::run(argc, argv); });
}
