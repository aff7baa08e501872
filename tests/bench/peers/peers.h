// peers.h: other pools on PostgreSQL, each with `size` open connections and default settings.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "tests/bench/contender.h"

namespace lumapool::bench {

std::unique_ptr<Contender> open_hikari(const Database& database, int size);
std::unique_ptr<Contender> open_soci(const Database& database, int size);
/// These two refuse to wait when all is lent, so their borrowers yield and try again.
std::unique_ptr<Contender> open_zdb(const Database& database, int size);
std::unique_ptr<Contender> open_poco(const Database& database, int size);

/// For each thread, how long each of its borrows waited.
using Waits = std::vector<std::vector<std::chrono::nanoseconds>>;

/// Each thread borrows, sleeps for `hold`, returns, and borrows again at once.
Waits hikari_waits(const Database& database, int size, Load load, std::chrono::milliseconds hold);

}  // namespace lumapool::bench
