// attributes.h: the ODBC attributes of a new connection, which a raw handle's user can change.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "drivers/odbc/link.h"

namespace lumapool::drivers::odbc {

class Attributes {
 public:
  explicit Attributes(Link& link);

  // False if the connection must be replaced.
  [[nodiscard]] bool restore() const;

 private:
  [[nodiscard]] std::string catalog() const;
  [[nodiscard]] std::vector<SQLULEN> statement_defaults() const;

  Link& link_;
  std::map<SQLINTEGER, SQLUINTEGER> numbers_;
  std::string catalog_;
  std::vector<SQLULEN> statement_defaults_;
};

}  // namespace lumapool::drivers::odbc
