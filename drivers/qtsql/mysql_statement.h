// mysql_statement.h: a statement on QMYSQL.
//
// QMYSQL's own prepared statements cut times to milliseconds, size their buffers once and for all,
// and lose the rows of RETURNING and CALL. So this one is prepared in SQL, and takes its parameters
// from user variables, all in one round trip. Its rows are read as the server spelled them.
#pragma once

#include <vector>

#include "drivers/qtsql/stock_driver.h"
#include "drivers/qtsql/variant_statement.h"

namespace lumapool::drivers::qtsql {

struct MysqlRowCalls {
  explicit MysqlRowCalls(const QSqlDriver& driver)
      : fetch_row(driver, "mysql_fetch_row"), fetch_lengths(driver, "mysql_fetch_lengths") {}
  ClientFunction<char**(void*)> fetch_row;
  ClientFunction<unsigned long*(void*)> fetch_lengths;
};

class MysqlStatement final : public ClientStatement {
 public:
  MysqlStatement(Client& client, const MysqlRowCalls& calls, const lumapool_statement_text& text);

  void execute(Values parameters, lumapool_fetch_mode mode, lumapool_result& result) override;
  const lumapool_value* fetch() override;
  bool next_result(lumapool_result& result) override;
  void close_result() override;

 private:
  [[nodiscard]] QString script(Values parameters) const;
  bool advance();
  void describe(lumapool_result& result);

  Client* client_;
  const MysqlRowCalls* calls_;
  QString sql_;
  SqlShape shape_;
  QString after_values_;  // From PREPARE to the end of the script.
  QString clear_variables_;
  bool variables_set_ = false;

  Result result_;
  void* rows_ = nullptr;
  ColumnNames names_;
  std::vector<lumapool_type> types_;
  std::vector<lumapool_value> cells_;
};

}  // namespace lumapool::drivers::qtsql
