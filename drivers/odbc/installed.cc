// installed.cc: reads unixODBC's two files, through its installer library.
#include "drivers/odbc/installed.h"

#include <odbcinst.h>
#include <strings.h>

#include <algorithm>

namespace lumapool::drivers::odbc {
namespace {

constexpr const char* drivers_file = "ODBCINST.INI";
constexpr const char* dsns_file = "ODBC.INI";

std::string setting(const char* file, const char* section, const char* keyword) {
  std::string value(1024, '\0');  // unixODBC's lines are shorter.
  SQLGetPrivateProfileString(section, keyword, "", value.data(), static_cast<int>(value.size()),
                             file);
  return value.substr(0, value.find('\0'));
}

// Those of the file's sections that name a driver.
std::vector<std::string> sections(const char* file) {
  std::string list(std::size_t{1} << 16, '\0');
  SQLGetPrivateProfileString(nullptr, nullptr, "", list.data(), static_cast<int>(list.size()) - 1,
                             file);
  std::vector<std::string> names;
  for (const char* next = list.data(); *next != '\0';) {
    const std::string name = next;
    next += name.size() + 1;
    const bool has_driver =
        !(setting(file, name.c_str(), "Driver") + setting(file, name.c_str(), "Driver64")).empty();
    if (has_driver && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

}  // namespace

std::vector<std::string> driver_names() { return sections(drivers_file); }

std::vector<std::string> dsn_names() { return sections(dsns_file); }

std::string driver_library(const std::string& driver) {
  const std::string library = setting(drivers_file, driver.c_str(), "Driver64");
  return library.empty() ? setting(drivers_file, driver.c_str(), "Driver") : library;
}

std::string dsn_setting(const std::string& dsn, const char* keyword) {
  return setting(dsns_file, dsn.c_str(), keyword);
}

bool driver_manager_pools() {
  const std::string value = setting(drivers_file, "ODBC", "Pooling");
  return value.find_first_of("1Yy") == 0 || strncasecmp(value.c_str(), "on", 2) == 0;
}

}  // namespace lumapool::drivers::odbc
