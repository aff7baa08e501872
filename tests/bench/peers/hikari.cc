// hikari.cc: HikariCP as a contender, in a JVM that runs Hikari.java and stays warm between rounds.
#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "tests/bench/peers/peers.h"

namespace lumapool::bench {
namespace {

using namespace std::chrono_literals;

constexpr const char* class_path =
    "/usr/share/java/HikariCP.jar:/usr/share/java/postgresql.jar:"
    "/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar";

class Hikari final : public Contender {
 public:
  Hikari(const Database& database, int size)
      : jvm_({.arguments = {"java", "-cp", class_path, "tests/bench/peers/Hikari.java",
                            database.url("jdbc:postgresql"), std::to_string(size),
                            open_requests()}}) {
    next_answer();  // The pool is full.
  }

  double cycles_per_second(Workload workload, Load load) override {
    const char* name = workload == Workload::borrow ? "borrow" : "select";
    if (std::exchange(warm_for_, workload) != workload) {
      // Several calls, so that the loop is compiled as a method and not only in mid-run.
      for (int i = 0; i < 6; ++i) ask(name, {load.threads, 500ms});
    }
    return std::stod(ask(name, load));
  }

  std::string ask(const char* task, Load load, std::chrono::milliseconds hold = {}) {
    requests_ << fmt::format("{} {} {} {}\n", task, load.threads, load.length.count(), hold.count())
              << std::flush;
    std::this_thread::sleep_for(load.length);
    return next_answer();
  }

 private:
  std::string open_requests() {
    std::string pipe = folder_.file("requests");
    mkfifo(pipe.c_str(), S_IRUSR | S_IWUSR);
    requests_.open(pipe);  // For reading too, or it would wait for the JVM.
    if (!requests_) throw std::runtime_error("cannot make the pipe " + pipe);
    return pipe;
  }

  std::string next_answer() {
    while (!jvm_.wait_for(20ms)) {
      const std::string output = jvm_.output();
      const std::size_t start = output.find("answer:", read_);
      const std::size_t end = output.find('\n', start);
      if (end == std::string::npos) continue;
      read_ = end;
      const std::size_t text = output.find(':', start) + 1;
      return output.substr(text, end - text);
    }
    throw std::runtime_error("HikariCP's JVM ended:\n" + jvm_.output());
  }

  test::TempDirectory folder_;
  std::fstream requests_;
  test::Process jvm_;
  std::size_t read_ = 0;
  std::optional<Workload> warm_for_;
};

}  // namespace

std::unique_ptr<Contender> open_hikari(const Database& database, int size) {
  return std::make_unique<Hikari>(database, size);
}

Waits hikari_waits(const Database& database, int size, Load load, std::chrono::milliseconds hold) {
  Hikari hikari(database, size);
  hikari.cycles_per_second(Workload::borrow, {load.threads, 100ms});  // Warms the JIT.
  std::istringstream answer(hikari.ask("hold", load, hold));
  Waits waits(load.threads);
  for (std::int64_t thread = 0, wait = 0; answer >> thread >> wait;) {
    waits.at(thread).emplace_back(wait);
  }
  return waits;
}

}  // namespace lumapool::bench
