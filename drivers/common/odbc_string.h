// odbc_string.h: reads and writes ODBC connection strings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lumapool::drivers {

class OdbcString {
 public:
  // `target` is a DSN's name or a connection string, without the URL's scheme. A `username` or
  // `password` that is not empty wins over the target's. Throws a Failure of kind
  // LUMAPOOL_ERROR_CONFIG, which quotes nothing of the target.
  explicit OdbcString(std::string_view target, std::string_view username = {},
                      std::string_view password = {});

  // Keywords match in any case. Values go in and come out without braces.
  [[nodiscard]] std::optional<std::string> find(std::string_view keyword) const;
  void set(std::string_view keyword, std::string_view value);
  void erase(std::string_view keyword);

  // For SQLDriverConnect.
  [[nodiscard]] std::string text() const;

 private:
  struct Attribute {
    std::string keyword;
    std::string value;
    bool braced = false;
  };

  void parse(std::string_view text);

  std::vector<Attribute> attributes_;
};

}  // namespace lumapool::drivers
