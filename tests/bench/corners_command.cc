// corners_command.cc: the lumapool command on one route, beside that route's own shell.
#include <fmt/format.h>

#include <fstream>
#include <iomanip>
#include <sstream>

#include "tests/bench/corners.h"
#include "tests/bench/corners_qt_client.h"
#include "tests/bench/corners_sql.h"

namespace lumapool::bench {
namespace {

using test::Server;
using Words = std::vector<std::string>;

constexpr int most_rows = 100'000;

class CommandCorners {
 public:
  CommandCorners(const Race& race, const test::Target& route)
      : route_(route), table_(race, route.name + ", the command beside its shell", "shell") {
    Pool pool(login_.as<Config>());
    pool.execute("DROP TABLE IF EXISTS line");
    pool.execute("CREATE TABLE line (id INTEGER PRIMARY KEY, name VARCHAR(16))");
    std::vector<std::pair<int, std::string>> lines;
    for (std::string& name : numbered("lantern {}", most_rows)) {
      lines.emplace_back(lines.size(), std::move(name));
    }
    pool.execute_batch("INSERT INTO line VALUES (?, ?)", lines);
  }

  void query(int rows, bool as_json) {
    add(as_json ? "query --json, rows" : "query, rows", rows,
        fmt::format("SELECT id, name FROM line WHERE id < {}", rows), rows, as_json);
  }

  void wide_rows(int width) {
    constexpr std::size_t rows = 1'000;
    add("query of 1,000 wide rows, columns", width,
        fmt::format("SELECT {} FROM line WHERE id < {}",
                    fmt::join(numbered("name AS column_{}", width), ", "), rows),
        rows * width, /*as_json=*/false);
  }

  void long_sql(int values) {
    add("query with long SQL, values", values,
        fmt::format("SELECT name FROM line WHERE id = 7 AND name NOT IN ({})",
                    fmt::join(numbered("'{}'", values), ",")),
        1, /*as_json=*/false);
  }

  void check() {
    table_.add_timed("check beside SELECT 1", 1, timer(lumapool("check"), 0),
                     timer(shell("SELECT 1", /*as_json=*/false), 0));
  }

 private:
  void add(const char* corner, int size, const std::string& sql, std::size_t names, bool as_json) {
    Words ours = lumapool("query");
    ours.push_back(sql);
    if (as_json) ours.emplace_back("--json");
    table_.add_timed(corner, size, timer(ours, names), timer(shell(sql, as_json), names));
  }

  [[nodiscard]] Timer timer(const Words& words, std::size_t names) const {
    return [words, names, input = input_](std::chrono::milliseconds length) {
      std::vector<double> times;
      for (const Clock::time_point end = Clock::now() + length; Clock::now() < end;) {
        const test::TimedRun run = test::run_timed(words, input);
        if (count_of("lantern", run.output) != names) {
          throw std::runtime_error(words.front() + " printed other rows:\n" + run.output);
        }
        times.push_back(run.length.count());
      }
      return median(times);
    };
  }

  [[nodiscard]] Words lumapool(const char* verb) const {
    Words words{"cli/lumapool", verb, login_.url};
    if (route_.has_server()) {
      words.insert(words.end(),
                   {"-s", "username=" + login_.username, "-s", "password=" + login_.password});
    }
    return words;
  }

  // Only sqlite3 prints JSON. isql takes its SQL on standard input alone.
  [[nodiscard]] Words shell(const std::string& sql, bool as_json) const {
    std::ofstream(input_) << sql << '\n';
    const std::string file = after_scheme(route_);
    const std::string port =
        route_.has_server() ? std::to_string(route_.shared_server().port()) : "";
    if (route_.plugin == "odbc") return {"isql", "-b", "-c", "-d|", "-k", odbc_address(route_)};
    if (route_.plugin == "qtsql") {
      return {"tests/bench/peers/qt_shell",
              qt_driver_of(route_).toStdString(),
              sql,
              route_.has_server() ? Server::database : file,
              port,
              login_.username,
              login_.password};
    }
    if (route_.plugin == "sqlite") return {"sqlite3", as_json ? "-json" : "-column", file, sql};
    if (route_.plugin == "mariadb") {
      return {"mariadb",
              "--no-defaults",
              "--table",
              "-h127.0.0.1",
              "-P" + port,
              "-u" + login_.username,
              "-p" + login_.password,
              "-e" + sql,
              Server::database};
    }
    std::ostringstream keywords;
    keywords << "host=127.0.0.1 port=" << port << " dbname=" << Server::database
             << " user=" << login_.username << " password=" << std::quoted(login_.password, '\'');
    return {test::PostgresServer::program("psql"), "-X", "-c", sql, keywords.str()};
  }

  test::Target route_;
  test::Login login_ = route_.login();
  test::TempDirectory folder_;
  std::string input_ = folder_.file("input.sql");
  CornerTable table_;
};

}  // namespace

void print_command_table(const Race& race, const test::Target& route) {
  CommandCorners corners(race, route);
  for (const int rows : {1, most_rows / 10, most_rows}) corners.query(rows, /*as_json=*/false);
  for (const int rows : {most_rows / 10, most_rows}) corners.query(rows, /*as_json=*/true);
  for (const int width : {20, 200}) corners.wide_rows(width);
  corners.long_sql(1'000);
  if (route.plugin != "odbc") corners.long_sql(10'000);  // isql cannot read so long a line.
  corners.check();
}

}  // namespace lumapool::bench
