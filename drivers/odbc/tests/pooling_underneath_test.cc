// pooling_underneath_test.cc: lumapool where odbcinst.ini turns unixODBC's own pooling on.
#include <gmock/gmock.h>
#include <lumapool/lumapool.h>

#include <vector>

#include "tests/support/eventually.h"
#include "tests/support/odbc_files.h"
#include "tests/support/target.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;

Config config_for(const char* route) {
  write_file(use_private_odbc_files() / "odbcinst.ini",
             "[ODBC]\nPooling=Yes\n"
             "[PostgreSQL Unicode]\nDriver=psqlodbcw.so\nCPTimeout=600\n"
             "[MariaDB Unicode]\nDriver=libmaodbc.so\nCPTimeout=600\n"
             "[SQLite3]\nDriver=libsqlite3odbc.so\nCPTimeout=600\n");
  return target(route).login().as<Config>();
}

TEST(PoolingUnderneath, IdleConnectionsStillLeaveTheServer) {
  for (const char* route : {"odbc_postgres", "odbc_mariadb"}) {
    const Server& server = target(route).shared_server();
    Config config = config_for(route);
    config.idle_timeout = 200ms;
    Pool pool(config);
    std::vector<Lease> burst(8);
    for (Lease& lease : burst) lease = pool.acquire();
    EXPECT_GE(server.connection_count(), 8);
    burst.clear();
    EXPECT_TRUE(eventually([&] { return server.connection_count() == 1; })) << route;
  }
}

TEST(PoolingUnderneath, ADiscardedConnectionNeverComesBack) {
  Config config = config_for("odbc_mariadb");
  config.maximum_pool_size = 1;
  Pool pool(config);
  pool.acquire().execute("SET @left = 1");
  EXPECT_EQ(pool.query_value<int>("SELECT @left IS NULL"), 1);
}

TEST(PoolingUnderneath, IsRefusedWhereNoSqlEndsAConnection) {
  EXPECT_THAT([] { Pool{config_for("odbc_sqlite")}; },
              testing::ThrowsMessage<ConfigError>(testing::HasSubstr("Pooling=No")));
}

}  // namespace
}  // namespace lumapool::test
