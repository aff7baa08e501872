// row_reader.h: reads a result's rows off the socket one at a time, in either protocol.
#pragma once

#include <mysql.h>

#include <span>
#include <string>
#include <vector>

#include "lumapool/driver.h"

namespace lumapool::drivers::mariadb {

class RowReader {
 public:
  // Each starts on a result, whose column names last as long as its own description does.
  void start(MYSQL_STMT* statement, lumapool_result& result);
  void start(MYSQL_RES* rows, lumapool_result& result);

  // Null at the end. They throw Failure.
  const lumapool_value* fetch(MYSQL_STMT* statement);
  const lumapool_value* fetch(MYSQL_RES* rows, MYSQL* connection);

  void release_large_buffers();

 private:
  struct Column {
    lumapool_type type = LUMAPOOL_TEXT;
    bool is_unsigned = false;
    bool is_bits = false;
    bool is_read_in_place = false;
    my_bool is_null = 0;
    std::string buffer;
  };

  void describe(std::span<const MYSQL_FIELD> fields, lumapool_result& result);
  void bind(MYSQL_STMT* statement);
  void fetch_long_value(MYSQL_STMT* statement, unsigned int index);
  void finish_cell(std::size_t index);

  std::vector<Column> columns_;
  std::vector<lumapool_text> names_;
  std::vector<MYSQL_BIND> binds_;
  std::vector<lumapool_value> row_;
  bool is_bound_ = false;
};

}  // namespace lumapool::drivers::mariadb
