// command.h: runs the lumapool command, as a user would.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/odbc_files.h"
#include "tests/support/target.h"

namespace lumapool::test {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;
  std::string output;  ///< Standard output and standard error.
};

inline std::string command_path() { return std::filesystem::absolute("cli/lumapool"); }

/// Fails the test if the output holds the servers' password, or "hush", which stands for any other.
inline Outcome outcome_of(const Words& command, const Words& environment = {}) {
  use_private_odbc_files();
  const Process process({.arguments = command, .environment = environment});
  const int status = process.wait();
  EXPECT_THAT(process.output(), testing::Not(testing::ContainsRegex("hush|s3c\\}")));
  return {status, process.output()};
}

inline Outcome command(Words arguments, const Words& environment = {}) {
  arguments.insert(arguments.begin(), command_path());
  return outcome_of(arguments, environment);
}

inline Outcome command(const std::string& verb, const Login& login, const Words& more = {}) {
  Words arguments{verb,    login.url,
                  "--set", "username=" + login.username,
                  "--set", "password=" + login.password};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return command(arguments);
}

/// Matches an outcome with that exit status, whose output holds each of the texts.
template <typename... Texts>
auto ends_with(int status, const Texts&... texts) {
  return testing::AllOf(testing::Field("status", &Outcome::status, status),
                        testing::Field("output", &Outcome::output, testing::HasSubstr(texts))...);
}

inline void PrintTo(const Outcome& outcome, std::ostream* out) {
  *out << "status " << outcome.status << ":\n" << outcome.output;
}

}  // namespace lumapool::test
