// installed.h: the drivers of odbcinst.ini and the data sources of odbc.ini.
#pragma once

#include <string>
#include <vector>

namespace lumapool::drivers::odbc {

std::vector<std::string> driver_names();
std::vector<std::string> dsn_names();

// These are empty where the files say nothing.
std::string driver_library(const std::string& driver);
std::string dsn_setting(const std::string& dsn, const char* keyword);

// Whether unixODBC keeps connections open after SQLDisconnect. No call turns that off.
bool driver_manager_pools();

}  // namespace lumapool::drivers::odbc
