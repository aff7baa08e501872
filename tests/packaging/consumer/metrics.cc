// metrics.cc: an application that links lumapool-metrics.
#include <lumapool/lumapool.h>
#include <lumapool/metrics.h>

#include <iostream>

int main() {
  lumapool::Pool pool({.url = "sqlite::memory:"});
  lumapool::metrics::Server server("127.0.0.1:0");
  server.watch(pool);
  if (server.port() == 0) return 1;
  std::cout << pool.query_value<int>("SELECT 6 * 7") << '\n';
}
