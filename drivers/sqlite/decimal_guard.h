// decimal_guard.h: keeps SQLite from rounding an exact decimal unnoticed.
//
// A decimal is bound as text, which a numeric column turns into a double of about 15 digits. So a
// write with a longer one runs under a savepoint, and is undone if its digits were not stored.
#pragma once

#include <string_view>
#include <vector>

#include "drivers/common/sqlite_decimal.h"
#include "drivers/sqlite/connection.h"

namespace lumapool::drivers::sqlite {

// Lasts for one write. Its statement must have ended or been reset before keep() or destruction.
class DecimalGuard {
 public:
  DecimalGuard(Connection& connection, std::vector<std::string_view> decimals);
  DecimalGuard(const DecimalGuard&) = delete;
  DecimalGuard& operator=(const DecimalGuard&) = delete;
  ~DecimalGuard();

  // Lets the write stand, or throws Failure.
  void keep();

 private:
  [[nodiscard]] bool new_row_rounds(std::string_view decimal) const;

  Connection* connection_;
  std::vector<std::string_view> decimals_;
  bool in_transaction_;
  bool rounded_ = false;
  bool kept_ = false;
};

}  // namespace lumapool::drivers::sqlite
