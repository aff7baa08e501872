// case.cc: a case's pools and tables.
#include "tests/conformance/case.h"

#include <fmt/format.h>

#include <future>
#include <typeinfo>

namespace lumapool::conformance {
namespace {

constexpr const char* add_item = "INSERT INTO lumapool_item (id, name) VALUES (?, ?)";

}  // namespace

Case::Case(const Subject& subject)
    : dialect(*subject.dialect), config(subject.login().as<Config>()), subject_(subject) {
  config.maximum_pool_size = 1;
  // A loaded machine must not cost a case the connection that it counts on.
  config.validation_timeout = std::chrono::seconds(20);
}

Case::~Case() = default;

void Case::TearDown() {
  if (pool_) {
    EXPECT_EQ(pool_->stats().active, 0) << "a connection was never returned";
  }
  pool_.reset();
  proxy_.reset();
  for (; !clean_ups_.empty(); clean_ups_.pop_back()) outside().execute(clean_ups_.back());
}

Pool& Case::pool() { return pool_ ? *pool_ : pool_.emplace(config); }

Pool& Case::outside() {
  return outside_ ? *outside_ : outside_.emplace(subject_.login().as<Config>());
}

test::Proxy& Case::use_proxy() {
  if (!subject_.route) throw std::logic_error("this case needs Can::sit_behind_proxy");
  proxy_ = std::make_unique<test::Proxy>(subject_.route->shared_server().port());
  config.url = subject_.route->login(proxy_->port()).url;
  return *proxy_;
}

void Case::create_table(const std::string& name, const std::string& columns) {
  const std::string drop = "DROP TABLE IF EXISTS " + name;
  outside().execute(drop);
  clean_up_with(drop);
  outside().execute(fmt::format(
      fmt::runtime("CREATE TABLE " + name + " (" + columns + ")"), fmt::arg("text", dialect.text),
      fmt::arg("blob", dialect.blob), fmt::arg("decimal", dialect.decimal),
      fmt::arg("time", dialect.time), fmt::arg("timestamp", dialect.timestamp),
      fmt::arg("key", dialect.generated_key)));
}

void Case::clean_up_with(const std::string& sql) { clean_ups_.push_back(sql); }

void Case::create_items(const Ids& ids) {
  create_table("lumapool_item", "id BIGINT NOT NULL PRIMARY KEY, name VARCHAR(100)");
  for (const std::int64_t id : ids) outside().execute(add_item, id, fmt::format("item {}", id));
}

void Case::add(Lease& lease, std::int64_t id) { lease.execute(add_item, id, "added"); }

void Case::add(std::int64_t id) { pool().execute(add_item, id, "added"); }

Ids Case::committed() {
  return outside().query_all<std::int64_t>("SELECT id FROM lumapool_item ORDER BY id");
}

std::string Case::series(int count, const std::string& columns) const {
  return fmt::format("SELECT {} FROM ({}) AS series", columns,
                     fmt::format(fmt::runtime(dialect.series), count));
}

std::string Case::query_that_fails_late() const {
  return series(3, "abs(-9223372036854775805 - n)");  // The third overflows.
}

void on_two_threads(const std::function<void(int)>& side) {
  auto second = std::async(std::launch::async, side, 2);
  side(1);
  second.get();
}

std::vector<Declaration>& declared_cases() {
  static std::vector<Declaration> all;
  return all;
}

bool declare(const Declaration& declaration) noexcept {
  declared_cases().push_back(declaration);
  return true;
}

testing::AssertionResult throws(bool (*is_expected)(const std::exception&), std::string_view words,
                                detail::FunctionRef<void()> action) {
  try {
    action();
  } catch (const std::exception& error) {
    if (is_expected(error) && std::string_view(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "it threw " << typeid(error).name() << ": " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

}  // namespace lumapool::conformance
