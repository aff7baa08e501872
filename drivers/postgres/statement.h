// statement.h: one PostgreSQL statement's runs, from the first result to the last row.
#pragma once

#include <cstdint>
#include <span>

#include "drivers/postgres/query.h"

namespace lumapool::drivers::postgres {

class Statement {
 public:
  Statement(Connection& connection, const lumapool_statement_text& text);

  void execute(std::span<const lumapool_value> parameters, lumapool_fetch_mode mode,
               lumapool_result& result);
  const lumapool_value* fetch();
  void close_result();
  std::int64_t execute_batch(std::span<const lumapool_value> parameters, std::size_t rows);

 private:
  void complete(PGresult* last);

  Connection* connection_;
  Query query_;
  bool calls_set_config_;

  lumapool_result* description_ = nullptr;
  Result first_;   // Holds the column names, and the first row or all of them.
  Result latest_;  // Holds a later row of a stream.
  int next_row_ = 0;
  bool streaming_ = false;
};

}  // namespace lumapool::drivers::postgres
