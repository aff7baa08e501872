// diagnosis.cc: the known mistakes, by the words in which each driver reports them.
#include "cli/diagnosis.h"

#include <fmt/format.h>
#include <lumapool/errors.h>

#include <algorithm>
#include <sstream>
#include <string_view>
#include <vector>

#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

struct Mistake {
  std::vector<std::string_view> signs;
  Exit exit;
  const char* advice;
};

// In each list the first match wins, and the last entry is for the rest.

std::vector<Mistake> mistakes_of_set_up() {
  return {
      {{"is not in odbc.ini", "Data source name not found"},
       Exit::unknown_dsn,
       "Correct the DSN's name, or add it to ~/.odbc.ini. `lumapool drivers` lists the DSNs."},
      {{"is not in odbcinst.ini", "Can't open lib"},
       Exit::missing_driver,
       "Install the database's ODBC driver (on Debian: odbc-postgresql, odbc-mariadb or "
       "libsqliteodbc), or correct Driver=. `lumapool drivers` lists the ODBC drivers."},
      {{"Qt has no SQL driver", "Cannot load library"},
       Exit::missing_driver,
       "Install Qt's driver and its client library (on Debian: libqt6sql6-psql, -mysql, -sqlite or "
       "-odbc). `lumapool drivers` lists the Qt drivers."},
      {{"Qt support cannot be loaded"},
       Exit::missing_driver,
       "Install Qt 6 and lumapool's qt part (the package lumapool-qt), or use a URL without qt+."},
      {{"no plugin '", "cannot be loaded as a plugin", "is a plugin ", "is not a lumapool plugin"},
       Exit::missing_driver,
       "`lumapool drivers` lists the plugins, and says why one cannot be loaded."},
      {{}, Exit::bad_settings, ""},
  };
}

std::vector<Mistake> mistakes_of_connecting() {
  return {
      {{"connection_init_sql or after_connect: ", "connection_test_query: "},
       Exit::bad_settings,
       "The server was reached. Correct that setting's SQL."},
      {{"does not exist", "Unknown database"},
       Exit::no_connection,
       "Correct the name of the database, or create it."},
      {{"unable to open database file", "file is not a database", "connect failed, on the file"},
       Exit::no_connection,
       "Check the file's path, and that you may write to it and to its folder."},
      {{"too many clients", "Too many connections", "too many connections", "connection slots"},
       Exit::no_connection,
       "The server is full. Lower the pools' sizes, or raise its connection limit."},
      {{"but server_role is"},
       Exit::wrong_role,
       "Name a server with that role, or change server_role."},
      {{"no answer from", "timeout expired"},
       Exit::no_connection,
       "The server is frozen, or a firewall drops its packets. Check the host and the port."},
      // With their spaces, so that a URL's options do not match.
      {{" certificate", " TLS", " SSL"},
       Exit::no_connection,
       "Check the TLS options: the CA file, that the certificate names this host, and that the "
       "server has TLS on."},
      {{}, Exit::no_connection, "Check that the server runs, and that the host and port are its."},
  };
}

Diagnosis look_up(const std::vector<Mistake>& mistakes, const std::string& problem) {
  const auto found = std::find_if(mistakes.begin(), mistakes.end() - 1, [&](const Mistake& known) {
    return std::ranges::any_of(known.signs, [&](std::string_view sign) {
      return problem.find(sign) != std::string::npos;
    });
  });
  return {found->exit, problem, found->advice};
}

template <typename Kind>
const Kind* as(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error);
}

}  // namespace

Diagnosis diagnose(const std::exception& error) {
  const std::string problem = error.what();
  if (as<ConfigError>(error)) return look_up(mistakes_of_set_up(), problem);
  if (as<LoginError>(error)) {
    return {
        Exit::login_refused, problem,
        "Check the user name and the password, and that this user may connect from this host. "
        "In a URL, a password's special characters need escaping; in password_file they do not."};
  }
  if (as<ConnectionError>(error)) return look_up(mistakes_of_connecting(), problem);
  if (const auto* refusal = as<SqlError>(error); refusal && !refusal->sqlstate().empty()) {
    return {Exit::failed, fmt::format("{} (SQLSTATE {})", problem, refusal->sqlstate())};
  }
  return {Exit::failed, problem};
}

void print_failure(std::FILE* stream, const Diagnosis& failure) {
  std::string lead = styled(stream, Style::bad, "✗");
  std::istringstream lines(failure.problem);
  for (std::string line; std::getline(lines, line); lead = " ") {
    std::ranges::replace(line, '\t', ' ');
    fmt::print(stream, "{} {}\n", lead, wrapped(stream, printable(line), 2));
  }
  if (failure.advice.empty()) return;
  fmt::print(stream, "  → {}\n", styled(stream, Style::strong, wrapped(stream, failure.advice, 4)));
}

std::string exit_codes_help() {
  return "Exit codes:\n"
         "  0 all is well         4 missing plugin or driver   8 max_lifetime is too long\n"
         "  1 a statement failed  5 unknown DSN                9 no server has server_role\n"
         "  2 bad command line    6 no connection             10 works, but a server is down\n"
         "  3 bad file or setting 7 login refused";
}

}  // namespace lumapool::cli
