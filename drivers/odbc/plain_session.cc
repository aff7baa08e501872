// plain_session.cc: runs transactions with autocommit and SQLEndTran.
#include "drivers/odbc/plain_session.h"

#include <utility>

#include "drivers/odbc/cursor.h"

namespace lumapool::drivers::odbc {
namespace {

SQLUINTEGER isolation_attribute(lumapool_isolation isolation) {
  switch (isolation) {
    case LUMAPOOL_READ_UNCOMMITTED:
      return SQL_TXN_READ_UNCOMMITTED;
    case LUMAPOOL_READ_COMMITTED:
      return SQL_TXN_READ_COMMITTED;
    case LUMAPOOL_REPEATABLE_READ:
      return SQL_TXN_REPEATABLE_READ;
    default:
      return SQL_TXN_SERIALIZABLE;
  }
}

}  // namespace

PlainSession::PlainSession(Link& link, const lumapool_connect_request& request,
                           lumapool_connection_info& info)
    : link_(link), product_(link.info(SQL_DBMS_NAME) + " " + link.info(SQL_DBMS_VER)) {
  if (!link_.is_in_autocommit()) link_.set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON);
  if (*request.schema != '\0') {
    link_.check(SQLSetConnectAttr(link_.get(), SQL_ATTR_CURRENT_CATALOG,
                                  const_cast<char*>(request.schema), SQL_NTS));
  }
  if (request.isolation != LUMAPOOL_ISOLATION_DEFAULT) {
    link_.set_attribute(SQL_ATTR_TXN_ISOLATION, isolation_attribute(request.isolation));
  }
  if (request.read_only != 0) link_.set_attribute(SQL_ATTR_ACCESS_MODE, SQL_MODE_READ_ONLY);

  SQLUSMALLINT transactions = 0;
  SQLGetInfo(link_.get(), SQL_TXN_CAPABLE, &transactions, sizeof transactions, nullptr);
  if (transactions == SQL_TC_DDL_COMMIT) info.traits |= LUMAPOOL_DDL_COMMITS;
  info.product = product_.c_str();
  info.validation_sql = validation_sql(product_);
}

void PlainSession::begin(lumapool_isolation isolation, bool read_only) {
  if (isolation != LUMAPOOL_ISOLATION_DEFAULT) {
    outer_isolation_ = link_.attribute(SQL_ATTR_TXN_ISOLATION);
    link_.set_attribute(SQL_ATTR_TXN_ISOLATION, isolation_attribute(isolation));
  }
  if (read_only) {
    outer_access_mode_ = link_.attribute(SQL_ATTR_ACCESS_MODE);
    link_.set_attribute(SQL_ATTR_ACCESS_MODE, SQL_MODE_READ_ONLY);
  }
  link_.set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
}

void PlainSession::commit() {
  link_.end_transaction(SQL_COMMIT);
  leave_transaction();
}

// ODBC cannot see a transaction that was begun in SQL, and some products refuse a ROLLBACK
// outside one.
void PlainSession::rollback() {
  if (!link_.is_in_autocommit()) {
    link_.end_transaction(SQL_ROLLBACK);
  } else {
    try {
      first_row(link_, "ROLLBACK");
    } catch (const Failure& failure) {
      if (failure.kind == LUMAPOOL_ERROR_CONNECTION) throw;
    }
  }
  leave_transaction();
}

// Turning autocommit on commits, so this comes after the transaction's end.
void PlainSession::leave_transaction() {
  link_.set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON);
  if (const auto isolation = std::exchange(outer_isolation_, std::nullopt)) {
    link_.set_attribute(SQL_ATTR_TXN_ISOLATION, *isolation);
  }
  if (const auto mode = std::exchange(outer_access_mode_, std::nullopt)) {
    link_.set_attribute(SQL_ATTR_ACCESS_MODE, *mode);
  }
}

// The query fails where a forgotten result keeps the connection busy.
lumapool_reset_outcome PlainSession::reset(std::uint32_t borrower_did) {
  if ((borrower_did & LUMAPOOL_CHANGED) != 0) return LUMAPOOL_RESET_IMPOSSIBLE;
  first_row(link_, validation_sql(product_));
  return LUMAPOOL_RESET_ATTRIBUTES;
}

}  // namespace lumapool::drivers::odbc
