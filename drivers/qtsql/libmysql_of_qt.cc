// libmysql_of_qt.cc: defines the functions that the mariadb client calls, as jumps to QMYSQL's.
//
// QMYSQL is built on Connector/C or on Oracle's libmysqlclient, and this plugin on Connector/C's
// headers. The two agree on MYSQL_BIND, on MYSQL_TIME but for a last member, and on MYSQL_FIELD
// except in Oracle's 8.3. They agree on no other struct.
#include <array>
#include <atomic>
#include <new>
#include <span>
#include <vector>

#include "drivers/mariadb/client.h"
#include "drivers/qtsql/forwarding.h"
#include "drivers/qtsql/libraries_of_qt.h"

namespace {

constinit lumapool::drivers::qtsql::Forwarded both;
constinit lumapool::drivers::qtsql::Forwarded connector_c;
constinit std::atomic<bool> has_connector_c = false;

// MYSQL_FIELD as libmysqlclient 8.3 has it, without the default value and its length.
struct ShortField {
  char* name;
  std::array<char*, 5> other_names;
  std::array<unsigned long, 2> widths;
  std::array<unsigned int, 6> name_lengths;
  unsigned int flags;
  unsigned int decimals;
  unsigned int charsetnr;
  enum_field_types type;
  void* extension;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
FORWARD(both, mysql_affected_rows, 1)
FORWARD(both, mysql_errno, 1)
FORWARD(both, mysql_error, 1)
FORWARD(both, mysql_fetch_lengths, 1)
FORWARD(both, mysql_fetch_row, 1)
FORWARD(both, mysql_field_count, 1)
FORWARD(both, mysql_free_result, 1)
FORWARD(both, mysql_get_server_info, 1)
FORWARD(both, mysql_insert_id, 1)
FORWARD(both, mysql_more_results, 1)
FORWARD(both, mysql_next_result, 1)
FORWARD(both, mysql_num_fields, 1)
FORWARD(both, mysql_query, 2)
FORWARD(both, mysql_real_query, 3)
FORWARD(both, mysql_sqlstate, 1)
FORWARD(both, mysql_stmt_affected_rows, 1)
FORWARD(both, mysql_stmt_attr_set, 3)
FORWARD(both, mysql_stmt_bind_param, 2)
FORWARD(both, mysql_stmt_bind_result, 2)
FORWARD(both, mysql_stmt_close, 1)
FORWARD(both, mysql_stmt_errno, 1)
FORWARD(both, mysql_stmt_error, 1)
FORWARD(both, mysql_stmt_execute, 1)
FORWARD(both, mysql_stmt_fetch, 1)
FORWARD(both, mysql_stmt_fetch_column, 4)
FORWARD(both, mysql_stmt_field_count, 1)
FORWARD(both, mysql_stmt_init, 1)
FORWARD(both, mysql_stmt_next_result, 1)
FORWARD(both, mysql_stmt_param_count, 1)
FORWARD(both, mysql_stmt_prepare, 3)
FORWARD(both, mysql_stmt_result_metadata, 1)
FORWARD(both, mysql_stmt_sqlstate, 1)
FORWARD(both, mysql_thread_id, 1)
FORWARD(both, mysql_use_result, 1)
SLOT_FOR(both, mysql_fetch_fields)
SLOT_FOR(both, mysql_get_client_version)

FORWARD(connector_c, mariadb_get_info, 3)
FORWARD(connector_c, mariadb_stmt_execute_direct, 3)
FORWARD(connector_c, mysql_get_socket, 1)
FORWARD(connector_c, mysql_net_field_length, 1)
SLOT_FOR(connector_c, mariadb_stmt_fetch_fields)
// NOLINTEND(readability-identifier-naming)

// Qt's driver owns the connection.
void mysql_close(MYSQL* /*handle*/) {}

// The array lasts until this thread's next call, and the names as long as the result's own.
MYSQL_FIELD* mysql_fetch_fields(MYSQL_RES* result) {
  MYSQL_FIELD* fields = REAL(mysql_fetch_fields)(result);
  if (has_connector_c || REAL(mysql_get_client_version)() / 100 != 803) return fields;
  thread_local std::vector<MYSQL_FIELD> widened;
  widened.clear();
  for (const ShortField& given :
       std::span(reinterpret_cast<const ShortField*>(fields), mysql_num_fields(result))) {
    MYSQL_FIELD& field = widened.emplace_back();
    field.name = given.name;
    field.flags = given.flags;
    field.decimals = given.decimals;
    field.charsetnr = given.charsetnr;
    field.type = given.type;
  }
  return widened.data();
}

// The fields are the statement's own, and outlive the result that shows them.
MYSQL_FIELD* mariadb_stmt_fetch_fields(MYSQL_STMT* statement) {
  if (has_connector_c) return REAL(mariadb_stmt_fetch_fields)(statement);
  const lumapool::drivers::mariadb::Owned<MYSQL_RES> shown(mysql_stmt_result_metadata(statement));
  if (!shown) throw std::bad_alloc();
  return mysql_fetch_fields(shown.get());
}

bool lumapool::drivers::mariadb::is_connector_c() { return has_connector_c; }

void lumapool::drivers::qtsql::use_libmysql_of(const QSqlDriver& driver) {
  both.require_of(driver);
  has_connector_c = connector_c.find_in(driver) == nullptr;
}
