// bank.h: threads that move money between accounts while their server and network fail at random.
#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>

#include "tests/support/target.h"

namespace lumapool::test {

struct Audit {
  int faults = 0;
  std::size_t committed = 0;
  std::size_t failed = 0;
  std::size_t unknown = 0;  ///< CommitUnknownError: either outcome is right.
  std::set<std::string> problems{};
};

/// Opens a bank on the server, runs it for `length`, and then checks its books.
Audit run_bank(const Target& route, Server& server, std::uint32_t seed,
               std::chrono::milliseconds length);

}  // namespace lumapool::test
