// diagnosis.h: from an error to its exit code and to what the user can do about it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>

namespace lumapool::cli {

// Scripts depend on these numbers.
enum class Exit : std::uint8_t {
  ok = 0,
  failed = 1,
  usage = 2,
  bad_settings = 3,
  missing_driver = 4,
  unknown_dsn = 5,
  no_connection = 6,
  login_refused = 7,
  lifetime_too_long = 8,
  wrong_role = 9,
  degraded = 10,
};

struct Diagnosis {
  Exit exit = Exit::ok;
  std::string problem{};
  std::string advice{};
};

Diagnosis diagnose(const std::exception& error);
void print_failure(std::FILE* stream, const Diagnosis& failure);
std::string exit_codes_help();

}  // namespace lumapool::cli
