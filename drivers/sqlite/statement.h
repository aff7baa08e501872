// statement.h: one SQLite statement, from its parameters to its rows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drivers/sqlite/connection.h"
#include "drivers/sqlite/decimal_guard.h"

namespace lumapool::drivers::sqlite {

class Statement {
 public:
  Statement(Connection& connection, const lumapool_statement_text& text);

  void execute(std::span<const lumapool_value> parameters, lumapool_fetch_mode mode,
               lumapool_result& result);
  const lumapool_value* fetch();
  void close_result();
  std::int64_t execute_batch(std::span<const lumapool_value> batch, std::size_t rows);

 private:
  enum class Position : std::uint8_t { at_end, before_first_row, on_row };

  void get_ready(lumapool_result& result);
  void compile();
  void bind(std::span<const lumapool_value> parameters);
  void bind(int number, const lumapool_value& value);
  void guard_long_decimals(std::span<const lumapool_value> parameters);
  bool step();
  void describe();

  Connection* connection_;
  std::string sql_;
  int parameter_count_;
  bool kept_;
  bool is_about_busy_timeout_ = false;
  bool counts_changes_ = false;
  std::optional<DecimalGuard> decimal_guard_;
  Compiled compiled_;

  bool writes_ = false;
  bool binds_callers_bytes_ = false;
  Position position_ = Position::at_end;
  lumapool_result* result_ = nullptr;
  int described_version_ = -1;
  std::vector<lumapool_text> names_;
  std::vector<lumapool_value> row_;
};

}  // namespace lumapool::drivers::sqlite
