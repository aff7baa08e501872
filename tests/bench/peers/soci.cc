// soci.cc: SOCI's connection_pool as a contender.
#include <soci/soci.h>

#include "tests/bench/peers/peers.h"

namespace lumapool::bench {
namespace {

// SOCI documents two ways to borrow. lease() is the faster: soci::session(pool) also allocates.
class SociPool {
 public:
  SociPool(const Database& database, int size) : pool_(size) {
    for (int i = 0; i < size; ++i) pool_.at(i).open("postgresql", database.keywords());
  }

  void borrow() { pool_.give_back(pool_.lease()); }

  int select_stock(int id) {
    const std::size_t position = pool_.lease();
    int stock = -1;
    pool_.at(position) << "SELECT stock FROM item WHERE id = :id", soci::use(id), soci::into(stock);
    pool_.give_back(position);
    return stock;
  }

 private:
  soci::connection_pool pool_;
};

}  // namespace

std::unique_ptr<Contender> open_soci(const Database& database, int size) {
  return std::make_unique<InProcess<SociPool>>(database, size);
}

}  // namespace lumapool::bench
