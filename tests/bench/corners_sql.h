// corners_sql.h: the tables and statements of the corners. Each SELECT has one parameter.
#pragma once

#include <fmt/format.h>
#include <lumapool/lumapool.h>

#include <string>
#include <vector>

namespace lumapool::bench {

inline constexpr const char* select_word = "SELECT name FROM word WHERE id = ?";
inline constexpr const char* insert_note = "INSERT INTO note VALUES (?)";

inline std::vector<std::string> numbered(const std::string& pattern, int count) {
  std::vector<std::string> texts;
  texts.reserve(count);
  for (int index = 0; index < count; ++index) {
    texts.push_back(fmt::format(fmt::runtime(pattern), index));
  }
  return texts;
}

inline std::string wide_select(int columns) {
  return fmt::format("SELECT {} FROM word WHERE id <> ?",
                     fmt::join(numbered("name AS column_{}", columns), ", "));
}

inline std::string long_select(int values) {
  return fmt::format("{} AND name NOT IN ({})", select_word,
                     fmt::join(numbered("'word {}'", values), ", "));
}

inline std::vector<std::string> distinct_selects(int count) {
  return numbered(std::string(select_word) + " AND name <> '{}'", count);
}

inline void make_word_tables(Pool& pool) {
  for (const char* sql : {"DROP TABLE IF EXISTS word", "DROP TABLE IF EXISTS note",
                          "CREATE TABLE word (id VARCHAR(8) PRIMARY KEY, name VARCHAR(16))",
                          "CREATE TABLE note (name VARCHAR(16))"}) {
    pool.execute(sql);
  }
  pool.execute_batch("INSERT INTO word VALUES (?, 'lantern')", numbered("{}", 100));
}

}  // namespace lumapool::bench
