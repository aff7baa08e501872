// odbc_files.h: the program's own odbcinst.ini and odbc.ini, in place of the machine's.
#pragma once

#include <filesystem>
#include <string>

namespace lumapool::test {

/// Points ODBCSYSINI and ODBCINI at private files, and returns their directory. They name the
/// drivers "PostgreSQL Unicode", "MariaDB Unicode" and "SQLite3". unixODBC reads the variables
/// once, so the first call must come before the first use of ODBC.
const std::filesystem::path& use_private_odbc_files();

/// Adds a DSN to the private odbc.ini. `attributes` is "Driver=SQLite3;Database=shop.db".
void add_dsn(const std::string& name, std::string attributes);

}  // namespace lumapool::test
