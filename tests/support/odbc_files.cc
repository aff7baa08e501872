// odbc_files.cc: the program's own odbcinst.ini and odbc.ini, in place of the machine's.
#include "tests/support/odbc_files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "tests/support/files.h"

namespace lumapool::test {
namespace {

constexpr const char* drivers = R"([PostgreSQL Unicode]
Driver=psqlodbcw.so

[MariaDB Unicode]
Driver=libmaodbc.so
Threading=0

[SQLite3]
Driver=libsqlite3odbc.so
)";

struct OdbcFiles {
  OdbcFiles() {
    write_file(directory.file("odbcinst.ini"), drivers);
    write_file(directory.file("odbc.ini"), "");
    // NOLINTBEGIN(concurrency-mt-unsafe): unixODBC takes its files from nowhere else.
    setenv("ODBCSYSINI", directory.path().c_str(), 1);
    setenv("ODBCINI", directory.file("odbc.ini").c_str(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
  }
  TempDirectory directory;
};

}  // namespace

const std::filesystem::path& use_private_odbc_files() {
  static const OdbcFiles files;
  return files.directory.path();
}

void add_dsn(const std::string& name, std::string attributes) {
  std::ranges::replace(attributes, ';', '\n');
  std::ofstream(use_private_odbc_files() / "odbc.ini", std::ios::app) << '[' << name << "]\n"
                                                                      << attributes << "\n\n";
}

}  // namespace lumapool::test
