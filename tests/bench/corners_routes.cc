// corners_routes.cc: unusual statements on one route, through a pool and through its bare client.
#include <fmt/format.h>
#include <lumapool/lumapool.h>

#include <latch>
#include <mutex>

#include "tests/bench/corners.h"
#include "tests/bench/corners_qt_client.h"
#include "tests/bench/corners_sql.h"

namespace lumapool::bench {
namespace {

constexpr const char* no_sync = "PRAGMA synchronous = OFF";  // The servers never sync either.

Config config_for(const test::Target& route) {
  auto config = route.login().as<Config>();
  config.maximum_pool_size = 1;
  if (!route.has_server()) config.connection_init_sql = no_sync;
  return config;
}

class RouteCorners {
 public:
  RouteCorners(const Race& race, const test::Target& route)
      : route_(route), table_(race, route.name + " beside its bare client", "bare") {
    make_word_tables(pool_);
    if (!route.has_server()) bare_->execute(no_sync);
  }

  void one_row() {
    const BareStatement bare = bare_->prepare(select_word, Bytes::text);
    const Work rivals = [&] { return bare(key_); };
    table_.add("one row, query_value", 1, [&] { return word(select_word); }, rivals);
    table_.add(
        "one row, on a lease", 1,
        [&] { return pool_.acquire().query_value<std::string>(select_word, key_).size(); }, rivals);
    table_.add("one row, streamed", 1, [&] { return stream(select_word, key_); }, rivals);
  }

  void wide_rows(bool by_name, int width) {
    const std::string sql = wide_select(width);
    const std::vector<std::string> names = numbered("column_{}", width);
    const BareStatement bare = bare_->prepare(sql, Bytes::text);
    const Work ours = [&] {
      if (!by_name) return stream(sql, key_);
      std::size_t total = 0;
      for (const Row& row : pool_.query(sql, key_)) {
        for (const std::string& name : names) total += row.get<std::string_view>(name).size();
      }
      return total;
    };
    table_.add(fmt::format("99 wide rows by {}, columns", by_name ? "name" : "index"), width, ours,
               [&] { return bare(key_); });
  }

  void long_sql_again(int values) {
    const std::string sql = long_select(values);
    const BareStatement bare = bare_->prepare(sql, Bytes::text);
    table_.add(
        "long SQL run again, values", values, [&] { return word(sql); },
        [&] { return bare(key_); });
  }

  void long_sql_once(int values) {
    const std::string sql = long_select(values);
    int count = 0;
    const auto fresh = [&] { return fmt::format("{} AND {} > 0", sql, ++count); };
    table_.add(
        "long SQL run once, values", values, [&] { return word(fresh()); },
        [&] { return bare_->run_once(fresh(), key_); });
  }

  void distinct_statements(int count) {
    const auto texts = distinct_selects(count);
    for (const std::string& sql : texts) word(sql);
    std::size_t our_turn = 0;
    std::size_t rival_turn = 0;
    table_.add(
        "one of many distinct statements", count,
        [&] { return word(texts[our_turn++ % texts.size()]); },
        [&] { return bare_->run_once(texts[rival_turn++ % texts.size()], key_); });
  }

  void large_value(Bytes kind, int size) {
    const std::string value(size, 'x');
    const bool is_text = kind == Bytes::text;
    const std::string sql = route_.backend == test::Backend::postgres
                                ? fmt::format("SELECT CAST(? AS {})", is_text ? "text" : "bytea")
                                : "SELECT ?";
    const BareStatement bare = bare_->prepare(sql, kind);
    const Work ours = [&] {
      return is_text ? word(sql, value)
                     : pool_.query_value<Blob>(sql, std::as_bytes(std::span(value))).size();
    };
    table_.add(fmt::format("{} there and back, bytes", is_text ? "text" : "blob"), size, ours,
               [&] { return bare(value); });
  }

  void batch(int rows) {
    const std::vector<std::string> notes = numbered("{}", rows);
    const BareStatement bare = bare_->prepare(insert_note, Bytes::text);
    table_.add(
        "batch, rows", rows, [&] { return pool_.execute_batch(insert_note, notes); },
        [&] {
          bare_->execute(begin_);
          for (const std::string& note : notes) bare(note);
          bare_->execute("COMMIT");
          return notes.size();
        });
  }

  void transaction(int statements) {
    const BareStatement bare = bare_->prepare(select_word, Bytes::text);
    const auto repeated = [&](const auto& statement) {
      std::size_t total = 0;
      for (int done = 0; done < statements; ++done) total += statement();
      return total;
    };
    const auto our_body = [&] { return repeated([&] { return word(select_word); }); };
    table_.add(
        "transaction, statements", statements, [&] { return pool_.transaction(our_body); },
        [&] {
          bare_->execute(begin_);
          const std::size_t total = repeated([&] { return bare(key_); });
          bare_->execute("COMMIT");
          return total;
        });
  }

  // The rival runs as many statements in a loop.
  void callbacks(int count) {
    const BareStatement bare = bare_->prepare(select_word, Bytes::text);
    const Work ours = [&] {
      const auto left = std::make_shared<std::latch>(count);
      std::atomic<std::size_t> total = 0;
      for (int asked = 0; asked < count; ++asked) {
        pool_.acquire_async([&, left](Lease lease, const std::exception_ptr&) {
          total += lease.query_value<std::string>(select_word, key_).size();
          left->count_down();
        });
      }
      left->wait();
      return total.load();
    };
    table_.add("one row in each acquire_async, at once", count, ours, [&] {
      std::size_t total = 0;
      for (int done = 0; done < count; ++done) total += bare(key_);
      return total;
    });
  }

  // The rival's threads take turns at a mutex.
  void threads(int count) {
    const BareStatement bare = bare_->prepare(select_word, Bytes::text);
    std::mutex turn;
    table_.add_timed("one row, threads", count, on_threads(count, [&] { word(select_word); }),
                     on_threads(count, [&] {
                       const std::scoped_lock lock(turn);
                       bare(key_);
                     }));
  }

  void start_and_close() {
    const auto config = route_.login().as<Config>();
    table_.add(
        "start, one row and close", 1,
        [&] { return Pool(config).query_value<std::string>(select_word, key_).size(); },
        [&] {
          if (route_.plugin == "qtsql") {
            ListedDatabase database(route_);
            return client_on(database.open())->run_once(select_word, key_);
          }
          return word_on(log_in(route_).get());
        });
  }

  void raw_handle() {
    const auto ours = [&](HandleUse use) -> Work {
      return [this, use] {
        Lease lease = pool_.acquire();
        return word_on(lease.native_handle(route_.plugin, use));
      };
    };
    RawHandle bare = log_in(route_);
    const Work rivals = [&] { return word_on(bare.get()); };
    table_.add("raw handle, state unchanged", 1, ours(leaves_state_unchanged), rivals);
    table_.add("raw handle and reset, beside none", 1, ours(HandleUse::may_change_state), rivals);
    table_.add("raw handle and reset, on both sides", 1, ours(HandleUse::may_change_state), [&] {
      reset(route_, bare);
      return rivals();
    });
  }

 private:
  std::size_t word_on(void* handle) {
    return client_on(route_.plugin, handle)->run_once(select_word, key_);
  }
  std::size_t word(std::string_view sql) { return word(sql, key_); }
  std::size_t word(std::string_view sql, const std::string& parameter) {
    return pool_.query_value<std::string>(sql, parameter).size();
  }

  std::size_t stream(std::string_view sql, const std::string& parameter) {
    std::size_t total = 0;
    for (const Row& row : pool_.query(sql, parameter)) {
      for (std::size_t column = 0; column < row.size(); ++column) {
        total += row.get<std::string_view>(column).size();
      }
    }
    return total;
  }

  // Another pool only logs the bare client in, so that both sides have the same settings.
  std::unique_ptr<AnyClient> open_bare() {
    if (route_.plugin == "qtsql") return client_on(bare_database_.emplace(route_).open());
    bare_lease_ = Pool(config_for(route_)).acquire();
    return client_on(route_.plugin, bare_lease_.native_handle(route_.plugin));
  }

  const std::string key_ = "7";
  test::Target route_;
  const char* begin_ = route_.has_server() ? "BEGIN" : "BEGIN IMMEDIATE";  // As the pool does.
  Pool pool_{config_for(route_)};
  Lease bare_lease_;
  std::optional<ListedDatabase> bare_database_;
  std::unique_ptr<AnyClient> bare_ = open_bare();
  CornerTable table_;
};

}  // namespace

void print_route_table(const Race& race, const test::Target& route) {
  RouteCorners corners(race, route);
  corners.one_row();
  for (const bool by_name : {false, true}) {
    for (const int width : {20, 200}) corners.wide_rows(by_name, width);
  }
  for (const int values : {1'000, 10'000}) corners.long_sql_again(values);
  for (const int values : {1'000, 10'000}) corners.long_sql_once(values);
  for (const int count : {1'000, 10'000}) corners.distinct_statements(count);
  for (const Bytes kind : {Bytes::text, Bytes::blob}) {
    if (route.name == "qtsql_mariadb") break;  // Bare QMYSQL loses a value that it cannot size.
    for (const int size : {100'000, 1'000'000}) corners.large_value(kind, size);
  }
  for (const int rows : {1, 10, 100, 1'000}) corners.batch(rows);
  for (const int statements : {1, 10}) corners.transaction(statements);
  for (const int count : {100, 1'000}) corners.callbacks(count);
  for (const int count : {100, 1'000}) corners.threads(count);
  corners.start_and_close();
  // Qt's raw form is a QSqlDatabase: see `./dev bench qt`.
  if (route.plugin != "qtsql") corners.raw_handle();
}

}  // namespace lumapool::bench
