// attributes.cc: notes a connection's attributes, and sets them back.
#include "drivers/odbc/attributes.h"

#include <array>

#include "drivers/odbc/handle.h"

namespace lumapool::drivers::odbc {

Attributes::Attributes(Link& link)
    : link_(link), catalog_(catalog()), statement_defaults_(statement_defaults()) {
  for (const SQLINTEGER which : {SQL_ATTR_TXN_ISOLATION, SQL_ATTR_ACCESS_MODE,
                                 SQL_ATTR_CONNECTION_TIMEOUT, SQL_ATTR_METADATA_ID}) {
    if (const auto value = link_.attribute(which)) numbers_[which] = *value;
  }
}

// A catalog, and on MySQL an isolation level, may differ because connection_init_sql chose it,
// which setting it back would undo. A new connection is right in either case.
bool Attributes::restore() const {
  for (const auto& [which, value] : numbers_) {
    if (link_.attribute(which) == value) continue;
    if (link_.backend() == Backend::mysql) return false;
    link_.set_attribute(which, value);
  }
  return catalog() == catalog_ && statement_defaults() == statement_defaults_;
}

std::string Attributes::catalog() const {
  std::array<char, 512> name{};
  SQLINTEGER size = 0;
  SQLGetConnectAttr(link_.get(), SQL_ATTR_CURRENT_CATALOG, name.data(), name.size() - 2, &size);
  return name.data();
}

// Set on the connection, as ODBC 2 allows, these pass to each new statement and can cut its result.
std::vector<SQLULEN> Attributes::statement_defaults() const {
  const Handle fresh(link_);
  std::vector<SQLULEN> values;
  for (const SQLINTEGER which :
       {SQL_ATTR_MAX_ROWS, SQL_ATTR_MAX_LENGTH, SQL_ATTR_QUERY_TIMEOUT, SQL_ATTR_CURSOR_TYPE,
        SQL_ATTR_CONCURRENCY, SQL_ATTR_RETRIEVE_DATA, SQL_ATTR_ASYNC_ENABLE}) {
    SQLGetStmtAttr(fresh.get(), which, &values.emplace_back(), 0, nullptr);
  }
  return values;
}

}  // namespace lumapool::drivers::odbc
