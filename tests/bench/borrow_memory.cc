// borrow_memory.cc: reads the heap's size around idle connections, borrows and threads.
#include "tests/bench/borrow_memory.h"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <malloc.h>

#include <cstdint>
#include <stdexcept>
#include <thread>

#include "tests/bench/full_pool.h"
#include "tests/bench/race.h"

namespace lumapool::bench {
namespace {

constexpr int connections = 100;

std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();  // NOLINT(concurrency-mt-unsafe): it locks each arena.
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

std::int64_t heap_of_bare_connections(const Database& database) {
  const std::string keywords = database.keywords();
  std::vector<std::unique_ptr<PGconn, decltype(&PQfinish)>> all;
  all.reserve(connections);
  const std::int64_t before = heap_bytes();
  while (all.size() < connections) {
    PGconn* connection = all.emplace_back(PQconnectdb(keywords.c_str()), PQfinish).get();
    if (PQstatus(connection) != CONNECTION_OK) throw std::runtime_error(PQerrorMessage(connection));
  }
  return heap_bytes() - before;
}

std::int64_t heap_of_pool(const Database& database) {
  const std::int64_t before = heap_bytes();
  const FullPool pool(database.url(), connections);
  std::this_thread::sleep_for(std::chrono::seconds(2));  // The threads that connected have ended.
  return heap_bytes() - before;
}

/// Runs a hundredth of the repeats first, so that what is allocated only once does not count.
template <typename Step>
std::int64_t growth_over(std::int64_t repeats, const Step& step) {
  for (std::int64_t i = 0; i < repeats / 100; ++i) step();
  const std::int64_t before = heap_bytes();
  for (std::int64_t i = 0; i < repeats; ++i) step();
  return heap_bytes() - before;
}

void print_bytes(const std::string& what, std::int64_t bytes, std::int64_t limit) {
  print_row({what, std::to_string(bytes), fmt::format("under {}", limit),
             bytes < limit ? "met" : "MISSED"});
}

}  // namespace

void print_memory_table(const Database& database) {
  print_head("Memory: bytes of heap in use", {"", "lumapool", "limit", "goal"});
  FullPool pool(database.url(), 10);  // Also loads the plugin, which no later figure should count.

  const std::int64_t own = heap_of_pool(database) - heap_of_bare_connections(database);
  print_bytes("for each idle connection, above libpq's own", own / connections, 4096);

  // Freed blocks in a thread's malloc cache count as in use, so "none" has this margin.
  constexpr std::int64_t no_growth = 1024;
  const auto borrow = [&] { pool.borrow(); };
  print_bytes("growth over 100 million borrows", growth_over(100'000'000, borrow), no_growth);
  print_bytes("growth over 100,000 short-lived threads",
              growth_over(100'000, [&] { std::thread(borrow).join(); }), no_growth);
}

}  // namespace lumapool::bench
