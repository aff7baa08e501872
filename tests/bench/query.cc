// query.cc: `./dev bench query`: statements through lumapool, beside bare clients and other pools.
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <ranges>

#include "tests/bench/full_pool.h"
#include "tests/bench/peers/peers.h"
#include "tests/bench/query_bulk.h"
#include "tests/bench/race.h"

namespace lumapool::bench {
namespace {

constexpr const char* ours = "lumapool";
constexpr const char* bare = "bare";
constexpr const char* unixodbc = "unixODBC";

using OpenClient = std::function<std::unique_ptr<BareClient>()>;

// No pool: a thread always uses the same connection, and takes turns if it has to share it.
class Unpooled final : public Contender {
 public:
  Unpooled(const OpenClient& open, int size) : seats_(size) {
    for (Seat& seat : seats_) seat.client = open();
  }

  double cycles_per_second(Workload /*workload*/, Load load) override {
    const bool shared = load.threads > std::ssize(seats_);
    return repeat(load, [&](int thread, std::int64_t count) {
      Seat& seat = seats_[thread % seats_.size()];
      const auto turn = shared ? std::unique_lock(seat.mutex) : std::unique_lock<std::mutex>();
      const auto id = static_cast<int>(count % Database::item_count);
      Database::check_stock(id, seat.client->select_stock(id));
    });
  }

 private:
  struct alignas(128) Seat {
    std::mutex mutex;
    std::unique_ptr<BareClient> client;
  };
  std::vector<Seat> seats_;
};

struct SelectTable {
  std::string title;
  std::string url;
  OpenClient open_bare;
  std::vector<Entrant> peers{};
  std::string rival = bare;
  double goal = 0.95;
};

void print_select_table(const SelectTable& table, Race race, const Database& database) {
  std::vector<Entrant> entrants{
      {ours,
       [&](auto&, int size) { return std::make_unique<InProcess<FullPool>>(table.url, size); }},
      {bare, [&](auto&, int size) { return std::make_unique<Unpooled>(table.open_bare, size); }}};
  entrants.insert(entrants.end(), table.peers.begin(), table.peers.end());
  std::erase_if(entrants, [&](const Entrant& entrant) {
    return std::ranges::count(race.entrants, entrant.name, &Entrant::name) == 0;
  });
  race.entrants = entrants;

  std::vector<std::string> columns{"threads / connections"};
  for (const Entrant& entrant : entrants) columns.push_back(entrant.name);
  columns.push_back("over " + table.rival);
  print_head("Borrow + SELECT + return, " + table.title + ": thousands a second", columns);
  for (const auto& [threads, size] : race.rows) {
    std::map<std::string, double> scores = race.run(database, Workload::select, {threads, size});
    std::vector<std::string> cells{fmt::format("{} / {}", threads, size)};
    for (const Entrant& entrant : entrants) {
      cells.push_back(fmt::format("{:.1f}", scores[entrant.name] / 1e3));
    }
    cells.push_back(ratio_cell(scores[ours], scores[table.rival], table.goal));
    print_row(cells);
  }
}

void create_items(const std::string& url) {
  Pool pool({.url = url});
  pool.execute("CREATE TABLE item (id INTEGER PRIMARY KEY, stock INTEGER NOT NULL)");
  pool.execute_batch("INSERT INTO item VALUES (?, ?)",
                     std::views::iota(0, Database::item_count) |
                         std::views::transform([](int id) { return std::pair(id, 3 * id); }));
}

NativeRoute mariadb_route(const test::MariadbServer& server) {
  server.admin(fmt::format("CREATE USER {0} IDENTIFIED BY '{1}'; GRANT ALL ON *.* TO {0}",
                           Database::username, Database::password));
  const std::string url = fmt::format("mariadb://{}:{}@127.0.0.1:{}/{}", Database::username,
                                      Database::password, server.port(), test::Server::database);
  create_items(url);
  return {"mariadb", "Connector/C", url, [&] { return open_connector_c(server.port()); }};
}

NativeRoute sqlite_route(const std::string& file) {
  create_items("sqlite:" + file);
  return {"sqlite", "SQLite", "sqlite:" + file, [file] { return open_sqlite(file); }};
}

// The routes for which a table of this kind is wanted.
std::vector<NativeRoute> routes_for(const std::string& kind, const Race& race,
                                    std::vector<NativeRoute> routes) {
  std::erase_if(routes, [&](const NativeRoute& route) {
    return std::ranges::count(race.tables, route.plugin + "-" + kind) == 0;
  });
  return routes;
}

bool uses(const Race& race, const std::string& plugin) {
  return std::ranges::any_of(race.tables,
                             [&](const std::string& table) { return table.starts_with(plugin); });
}

void run(int argc, char** argv) {
  const std::vector<Entrant> peers{
      {"HikariCP", open_hikari}, {"SOCI", open_soci}, {"libzdb", open_zdb}, {"POCO", open_poco}};
  Race race{.entrants = {{ours, {}}, {bare, {}}, {unixodbc, {}}},
            .rows = {{1, 1}, {2, 2}, {16, 4}},
            .tables = {"odbc-select"}};
  race.entrants.insert(race.entrants.end(), peers.begin(), peers.end());
  for (const std::string plugin : {"postgres", "mariadb", "sqlite"}) {
    for (const char* kind : {"-select", "-batch", "-stream"}) race.tables.push_back(plugin + kind);
  }
  race.read_options(argc, argv);

  set_up_odbc();
  const Database database;
  std::optional<test::MariadbServer> mariadb;
  const test::TempDirectory folder;
  std::vector<NativeRoute> routes{
      {"postgres", "libpq", database.url(), [&] { return open_libpq(database.url()); }}};
  if (uses(race, "mariadb")) routes.push_back(mariadb_route(mariadb.emplace()));
  if (uses(race, "sqlite")) routes.push_back(sqlite_route(folder.file("bench.db")));

  print_machine();
  for (const NativeRoute& route : routes_for("select", race, routes)) {
    print_select_table({.title = route.plugin + " beside " + route.client,
                        .url = route.url,
                        .open_bare = route.open_bare,
                        .peers = route.plugin == "postgres" ? peers : std::vector<Entrant>()},
                       race, database);
  }
  if (uses(race, "odbc")) {
    print_select_table({.title = "odbc on PostgreSQL",
                        .url = "odbc:" + odbc_connection_string(database),
                        .open_bare = [&] { return open_odbc(database); },
                        .peers = {{unixodbc, open_unixodbc_pool}},
                        .rival = unixodbc,
                        .goal = 2.5},
                       race, database);
  }
  print_batch_table(routes_for("batch", race, routes), race.rounds);
  print_stream_table(routes_for("stream", race, routes), race.rounds);
}

}  // namespace
}  // namespace lumapool::bench

int main(int argc, char** argv) {
  return lumapool::bench::exit_code_of([&] { lumapool::bench::run(argc, argv); });
}
