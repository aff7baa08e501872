// sql_shape.h: what a plugin must know of a statement where its client library does not say.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "drivers/common/backend.h"

namespace lumapool::drivers {

// In capitals, or empty if there is none. After a WITH clause, the verb that the clause serves.
std::string verb_of(std::string_view sql, Backend backend);
// INSERT, UPDATE, DELETE, REPLACE or MERGE: each row that it returns is a row changed.
bool is_write(std::string_view verb);
// Whether the SQL holds one of these lower-case words, in any case and in any place.
bool mentions(std::string_view sql, std::initializer_list<std::string_view> words);

struct SqlShape {
  SqlShape(std::string_view sql, Backend backend);

  [[nodiscard]] bool is_write() const { return drivers::is_write(verb); }
  // Whether the row count that clients report is of rows changed. After DDL it is anything.
  [[nodiscard]] bool counts_changes() const;
  // Whether it is a ROLLBACK after which no transaction is open.
  [[nodiscard]] bool rolls_back_all() const;
  // Whether the text alone fixes the number and names of its columns, whatever DDL comes later.
  [[nodiscard]] bool has_fixed_columns() const;

  std::string verb;
  bool has_with_clause = false;
  bool has_returning = false;
  bool has_escape = false;    // ODBC's, such as {fn now()}.
  bool chains = false;        // AND CHAIN.
  std::string direction;      // The first FROM or TO outside parentheses, as in COPY and ROLLBACK.
  bool has_wildcard = false;  // A * other than count(*)'s, which may be a multiplication too.
  std::vector<std::size_t> question_marks;  // The offset of each, a parameter or not.
  std::string without_comments;
};

}  // namespace lumapool::drivers
