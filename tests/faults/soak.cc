// soak.cc: runs a bank through every plugin at once, and checks that the process gives back what it
// took. Its exit code says whether all was well.
#include <fmt/format.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <QCoreApplication>
#include <filesystem>
#include <future>
#include <random>

#include "tests/faults/bank.h"
#include "tests/support/eventually.h"
#include "tests/support/odbc_files.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t memory_slack = 512 << 10;  // Allocators and client libraries keep caches.

struct Resources {
  std::ptrdiff_t threads = entries_of("/proc/self/task");
  std::ptrdiff_t descriptors = entries_of("/proc/self/fd");
  std::size_t memory = mallinfo2().uordblks + mallinfo2().hblkhd;

  static std::ptrdiff_t entries_of(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }
  [[nodiscard]] bool within(const Resources& earlier) const {
    return threads <= earlier.threads && descriptors <= earlier.descriptors &&
           memory <= earlier.memory + memory_slack;
  }
  void print(const char* moment) const {
    fmt::print("{}: {} threads, {} descriptors, {} KiB\n", moment, threads, descriptors,
               memory >> 10);
  }
};

struct Branch {
  Target route;
  std::unique_ptr<Server> server;
};

bool run_banks(const std::vector<Branch>& branches, std::uint32_t seed,
               std::chrono::milliseconds length) {
  std::vector<std::future<Audit>> audits;
  audits.reserve(branches.size());
  for (const auto& [route, server] : branches) {
    audits.push_back(
        std::async(std::launch::async, run_bank, route, std::ref(*server), seed, length));
  }
  bool all_well = true;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    const Audit audit = audits[i].get();
    fmt::print("{}: {} faults; {} transfers committed, {} failed, {} unknown\n",
               branches[i].route.name, audit.faults, audit.committed, audit.failed, audit.unknown);
    for (const std::string& problem : audit.problems) fmt::print("  FAILED: {}\n", problem);
    all_well &= audit.problems.empty();
  }
  return all_well;
}

bool soak(const std::vector<std::string>& routes, std::uint32_t seed, std::chrono::seconds length) {
  std::vector<Branch> branches;
  branches.reserve(routes.size());
  for (const std::string& name : routes)
    branches.push_back({target(name), target(name).start_server()});

  fmt::print("Warming up, so that every library is loaded\n");
  bool all_well = run_banks(branches, seed, 0ms);
  const Resources before;
  fmt::print("Soaking for {} s with --seed {}\n", length.count(), seed);
  all_well &= run_banks(branches, seed, length);
  const bool gave_back = eventually([&] { return Resources().within(before); });
  before.print("Before");
  Resources().print(gave_back ? "After" : "FAILED: after");
  return all_well && gave_back;
}

}  // namespace
}  // namespace lumapool::test

int main(int argc, char** argv) {
  using namespace lumapool::test;
  use_private_odbc_files();
  std::uint32_t seed = std::random_device()();
  int seconds = 60;
  std::vector<std::string> routes;
  for (const Target& route : targets(&Target::has_server)) routes.push_back(route.name);

  CLI::App options("Moves money between accounts under random kills, freezes and restarts.");
  options.add_option("--seed", seed, "Repeats an earlier run's faults and transfers");
  options.add_option("--seconds", seconds)->check(CLI::PositiveNumber)->capture_default_str();
  options.add_option("--only", routes)->check(CLI::IsMember(std::vector(routes)))->delimiter(',');
  CLI11_PARSE(options, argc, argv);

  const QCoreApplication application(argc, argv);
  return soak(routes, seed, std::chrono::seconds(seconds)) ? 0 : 1;
}
