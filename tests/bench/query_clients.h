// query_clients.h: the bare client libraries, used as a careful program with no pool would.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tests/bench/contender.h"

namespace lumapool::bench {

/// What a reader makes of the table sale(id, name, price), so that no value goes unread.
struct Totals {
  std::int64_t ids = 0;
  std::size_t letters = 0;
  double prices = 0;

  void add(std::int64_t id, std::string_view name, double price) {
    ids += id;
    letters += name.size();
    prices += price;
  }
  bool operator==(const Totals&) const = default;
};

inline constexpr const char* select_stock_sql = "SELECT stock FROM item WHERE id = ?";
inline constexpr const char* select_sales_sql = "SELECT id, name, price FROM sale";

/// One connection, with its statement prepared once.
class BareClient {
 public:
  virtual ~BareClient() = default;
  virtual int select_stock(int id) = 0;
};

class BareReader : public BareClient {
 public:
  /// Reads row by row or, if the library can and `buffered` is set, all at once.
  virtual Totals read_sales(bool buffered) = 0;
};

std::unique_ptr<BareReader> open_libpq(const std::string& url);
std::unique_ptr<BareReader> open_connector_c(int port);
std::unique_ptr<BareReader> open_sqlite(const std::string& file);

/// Gives this process an ODBC driver that unixODBC pools. Comes before any other use of ODBC.
void set_up_odbc();
/// For the driver that unixODBC does not pool.
std::string odbc_connection_string(const Database& database);
std::unique_ptr<BareClient> open_odbc(const Database& database);
/// Connects, runs SQLExecDirect and disconnects, with unixODBC's pooling on.
std::unique_ptr<Contender> open_unixodbc_pool(const Database& database, int size);

}  // namespace lumapool::bench
