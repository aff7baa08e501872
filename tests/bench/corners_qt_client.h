// corners_qt_client.h: QSqlQuery as an AnyClient.
#pragma once

#include <QSqlDatabase>
#include <memory>

#include "tests/bench/corners_clients.h"

namespace lumapool::bench {

/// A QSqlDatabase for a route through Qt, added as any application adds one. It starts closed.
class ListedDatabase {
 public:
  explicit ListedDatabase(const test::Target& route);
  ListedDatabase(const ListedDatabase&) = delete;
  ListedDatabase& operator=(const ListedDatabase&) = delete;
  ~ListedDatabase();

  QSqlDatabase open();
  void close() { database_.close(); }

 private:
  QSqlDatabase database_;
};

/// Such as "QPSQL".
QString qt_driver_of(const test::Target& route);
std::unique_ptr<AnyClient> client_on(const QSqlDatabase& database);

}  // namespace lumapool::bench
