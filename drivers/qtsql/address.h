// address.h: turns a qt+ URL into what QSqlDriver::open takes.
#pragma once

#include <QString>

#include "lumapool/driver.h"

namespace lumapool::drivers::qtsql {

struct Address {
  QString driver{};  // "QPSQL"
  QString database{};
  QString user{};
  QString password{};
  QString host{};
  int port = -1;
  QString options{};

  bool operator==(const Address&) const = default;
};

// Throws a Failure of kind LUMAPOOL_ERROR_CONFIG.
Address address_of(const lumapool_connect_request& request);

}  // namespace lumapool::drivers::qtsql
