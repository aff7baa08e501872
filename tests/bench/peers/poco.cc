// poco.cc: POCO's SessionPool as a contender.
#include <Poco/Data/DataException.h>
#include <Poco/Data/PostgreSQL/Connector.h>
#include <Poco/Data/SessionPool.h>

#include "tests/bench/peers/peers.h"

namespace lumapool::bench {
namespace {

class PocoPool {
 public:
  PocoPool(const Database& database, int size)
      : pool_("postgresql", database.keywords(), size, size) {
    std::vector<Poco::Data::Session> all;  // POCO connects on demand only.
    all.reserve(size);
    for (int i = 0; i < size; ++i) all.push_back(pool_.get());
  }

  void borrow() { take(); }

  int select_stock(int id) {
    namespace keywords = Poco::Data::Keywords;
    Poco::Data::Session session = take();
    int stock = -1;
    session << "SELECT stock FROM item WHERE id = $1", keywords::use(id), keywords::into(stock),
        keywords::now;
    return stock;
  }

 private:
  Poco::Data::Session take() {
    for (;;) {
      try {
        return pool_.get();
      } catch (const Poco::Data::SessionPoolExhaustedException&) {
        std::this_thread::yield();
      }
    }
  }

  Poco::Data::SessionPool pool_;
};

}  // namespace

std::unique_ptr<Contender> open_poco(const Database& database, int size) {
  Poco::Data::PostgreSQL::Connector::registerConnector();
  return std::make_unique<InProcess<PocoPool>>(database, size);
}

}  // namespace lumapool::bench
