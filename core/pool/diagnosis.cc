#include "core/pool/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

namespace lumapool::detail {
namespace {

constexpr std::size_t most_places_named = 10;

// The places that hold connections, the longest holder first.
std::string list_holders(const Snapshot& pool) {
  struct Holders {
    std::string place;
    int count = 0;
    Duration longest{};
  };
  std::map<std::string, Holders> by_place;
  for (const ConnectionSnapshot& connection : pool.connections) {
    if (connection.state != ConnectionSnapshot::State::active) continue;
    const std::string place = show_place(connection.borrowed_at);
    Holders& holders = by_place[place];
    holders = {place, holders.count + 1, std::max(holders.longest, connection.unchanged_for)};
  }
  std::vector<Holders> places;
  places.reserve(by_place.size());
  for (const auto& [place, holders] : by_place) places.push_back(holders);
  std::ranges::sort(places, std::greater(), &Holders::longest);

  std::vector<std::string> named;
  for (const auto& [place, count, longest] : places) {
    if (named.size() == most_places_named) {
      named.push_back(fmt::format("{} more places", places.size() - most_places_named));
      break;
    }
    named.push_back(
        count == 1 ? fmt::format("{} for {}", place, show_elapsed(longest))
                   : fmt::format("{} ({}, for up to {})", place, count, show_elapsed(longest)));
  }
  return fmt::format("Held by {}.", fmt::join(named, ", "));
}

}  // namespace

std::string show_place(const std::source_location& place) {
  return fmt::format("{}:{}", place.file_name(), place.line());
}

std::string show_elapsed(Duration length) {
  const double seconds = std::chrono::duration<double>(length).count();
  return seconds < 1 ? fmt::format("{:.0f} ms", seconds * 1000) : fmt::format("{:.1f} s", seconds);
}

bool is_deadlocked(const Snapshot& pool) {
  return pool.stats.active >= pool.maximum_pool_size &&
         std::ranges::all_of(pool.connections, &ConnectionSnapshot::holder_is_waiting);
}

std::string explain_deadlock(const Snapshot& pool) {
  return "This is a deadlock of nested borrows: every holder is itself waiting for a connection. "
         "Pass the lease down, use pool.transaction, or raise maximum_pool_size. " +
         list_holders(pool);
}

std::string explain_shortage(const Snapshot& pool) {
  const Stats& stats = pool.stats;
  std::string text =
      fmt::format("{} active, {} idle, {} opening, {} waiting, of at most {}.", stats.active,
                  stats.idle, stats.opening, stats.waiting, pool.maximum_pool_size);
  if (pool.suspended) text += " The pool is suspended.";
  if (!pool.connect_error.empty())
    text += fmt::format(" Last connect error: {}.", pool.connect_error);
  if (is_deadlocked(pool)) return text + ' ' + explain_deadlock(pool);
  if (stats.active > 0) text += ' ' + list_holders(pool);
  if (stats.active >= pool.maximum_pool_size) {
    text += " Release leases sooner, or raise maximum_pool_size.";
  } else if (!pool.suspended && pool.connect_error.empty()) {
    text += " The server has not answered in that time.";
  }
  return text;
}

}  // namespace lumapool::detail
