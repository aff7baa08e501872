// statement.h: one statement on a MariaDB or MySQL connection.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "drivers/common/sql_shape.h"
#include "drivers/mariadb/parameters.h"
#include "drivers/mariadb/row_reader.h"
#include "drivers/mariadb/wire.h"

namespace lumapool::drivers::mariadb {

class Statement {
 public:
  Statement(Wire& connection, const lumapool_statement_text& text)
      : Statement(connection, text, SqlShape({text.sql, text.size}, Backend::mysql)) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  void execute(std::span<const lumapool_value> values, lumapool_fetch_mode mode,
               lumapool_result& result);
  const lumapool_value* fetch();
  bool next_result(lumapool_result& result);
  void close_result();
  std::int64_t execute_batch(std::span<const lumapool_value> batch, std::size_t rows);

 private:
  Statement(Wire& connection, const lumapool_statement_text& text, const SqlShape& shape);
  void run(std::span<const lumapool_value> values, lumapool_result& result);
  void send(MYSQL_BIND* binds, unsigned int array_size);
  void send_first(MYSQL_BIND* binds, unsigned int array_size);
  bool try_first(MYSQL_STMT* fresh, MYSQL_BIND* binds, unsigned int array_size, bool& was_prepared);
  bool send_run(std::span<const lumapool_value> batch, const Run& run);
  void describe(lumapool_result& result);
  [[noreturn]] void fail(const Failure& failure);

  Wire& connection_;
  std::string sql_;
  unsigned int width_;
  bool is_write_;
  bool counts_changes_;
  bool has_fixed_columns_;
  bool asks_for_key_;
  bool as_text_;  // Sent in the text protocol, as some statements cannot be prepared.
  bool takes_bulk_;

  Owned<MYSQL_STMT> prepared_;
  Owned<MYSQL_RES>& text_rows_ = connection_.text_rows();
  Parameters parameters_;
  RowReader reader_;
  lumapool_result* result_ = nullptr;  // While a result, or one after it, is yet to be read.
  bool has_rows_left_ = false;
};

}  // namespace lumapool::drivers::mariadb
