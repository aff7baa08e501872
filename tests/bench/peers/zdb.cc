// zdb.cc: libzdb's ConnectionPool as a contender. libzdb is under the GPL: only benchmarks link it.
#include "tests/bench/peers/peers.h"

// Last, as it defines macros with short names.
#include <zdb.h>

namespace lumapool::bench {
namespace {

// libzdb prints an error that nothing catches, and aborts, which suits a benchmark.
class ZdbPool {
 public:
  ZdbPool(const Database& database, int size)
      : url_(URL_new(database.url().c_str())), pool_(ConnectionPool_new(url_)) {
    ConnectionPool_setInitialConnections(pool_, 0);  // It may never exceed the maximum.
    ConnectionPool_setMaxConnections(pool_, size);
    ConnectionPool_setInitialConnections(pool_, size);
    ConnectionPool_start(pool_);
  }
  ZdbPool(const ZdbPool&) = delete;
  ZdbPool& operator=(const ZdbPool&) = delete;
  ~ZdbPool() {
    ConnectionPool_free(&pool_);
    URL_free(&url_);
  }

  void borrow() { Connection_close(take()); }

  int select_stock(int id) {
    Connection_T connection = take();
    PreparedStatement_T select =
        Connection_prepareStatement(connection, "SELECT stock FROM item WHERE id = ?");
    PreparedStatement_setInt(select, 1, id);
    ResultSet_T rows = PreparedStatement_executeQuery(select);
    const int stock = ResultSet_next(rows) ? ResultSet_getInt(rows, 1) : -1;
    Connection_close(connection);
    return stock;
  }

 private:
  Connection_T take() {
    for (;; std::this_thread::yield()) {
      if (Connection_T connection = ConnectionPool_getConnection(pool_)) return connection;
    }
  }

  URL_T url_;
  ConnectionPool_T pool_;
};

}  // namespace

std::unique_ptr<Contender> open_zdb(const Database& database, int size) {
  return std::make_unique<InProcess<ZdbPool>>(database, size);
}

}  // namespace lumapool::bench
