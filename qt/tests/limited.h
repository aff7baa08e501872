// limited.h: an application whose pools have a time limit.
#pragma once

#include "qt/tests/routes.h"

namespace lumapool::qt {

using namespace std::chrono_literals;

// Only for the calls that are to time out, so that a loaded machine cannot fail the others.
class ShortTimeout {
 public:
  explicit ShortTimeout(Pool& pool, std::chrono::milliseconds timeout = 100ms) : pool_(&pool) {
    set(timeout);
  }
  ShortTimeout(const ShortTimeout&) = delete;
  ShortTimeout& operator=(const ShortTimeout&) = delete;
  ~ShortTimeout() { set(1min); }

 private:
  void set(std::chrono::milliseconds timeout) {
    Config config = pool_->config();
    config.statement_timeout = timeout;
    pool_->reconfigure(config);
  }

  Pool* pool_;
};

class Limited : public Application, public testing::WithParamInterface<Route> {
 protected:
  void SetUp() override { install(GetParam().driver, {.statement_timeout = 1min}); }
  void TearDown() override {
    end_what_was_left_behind();
    Application::TearDown();
  }

  // A cancel can come before its statement, and a closing pool would then wait.
  static void end_what_was_left_behind() {
    if (GetParam().driver == u"QODBC") GetParam().target.shared_server().kill_connections();
  }

  static QString slow_query() {
    if (GetParam().is(test::Backend::postgres)) return "SELECT 1 FROM pg_sleep(20)";
    if (GetParam().is(test::Backend::mariadb)) return "SELECT sleep(20)";
    return "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up) SELECT max(n) FROM "
           "up";
  }

  static void time_out(QSqlQuery& query, const QString& sql = slow_query()) {
    const ShortTimeout timeout(*installed_pools().at(0));
    EXPECT_FALSE(query.exec(sql));
    EXPECT_THAT(text_of(query.lastError()), testing::HasSubstr("statement_timeout"));
    EXPECT_EQ(query.lastError().type(), QSqlError::ConnectionError);
  }
};

}  // namespace lumapool::qt
