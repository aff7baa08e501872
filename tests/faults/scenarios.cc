// scenarios.cc: plays each fault on a subject, and notes what happens.
#include "tests/faults/scenarios.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <thread>

#include "tests/support/eventually.h"
#include "tests/support/proxy.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using std::this_thread::sleep_for;

const Fields query{"run", "SELECT 'alive'"};
constexpr Duration past_trust = 700ms;  // Both pools validate what has been idle for 500 ms.

Fields fill(const PoolOptions& options = {}) {
  return {"fill", std::to_string(options.size > 0 ? options.size : 10)};
}

// A subject that reaches its backend's shared server through a proxy of its own.
struct Scene {
  explicit Scene(const Contestant& contestant)
      : server(contestant.route.shared_server()), network(server.port()), subject(contestant) {}

  void open_full(const PoolOptions& options = {}) {
    subject.open(network.port(), options);
    subject.require(fill(options));
  }

  // For things on the server that scenarios must not share.
  [[nodiscard]] std::string own_name(const char* kind) const {
    return fmt::format("{}_{}", kind, network.port());
  }

  Server& server;
  Proxy network;
  Subject subject;
};

Clock::time_point first_success(Subject& subject) {
  const Clock::time_point deadline = Clock::now() + 2 * Subject::usual_patience;
  while (!subject.ask(query).ok) {
    if (Clock::now() > deadline) throw Hang("no query succeeds");
    sleep_for(1ms);
  }
  return Clock::now();
}

TimedFailure failing_query(Subject& subject) {
  const Clock::time_point start = Clock::now();
  const Reply reply = subject.ask(query, 20s);
  if (reply.ok) throw std::runtime_error("a query succeeded on a frozen network");
  return {Clock::now() - start, reply.text};
}

Ending ending(Subject& subject, const std::string& request) {
  const Clock::time_point start = Clock::now();
  const int status = subject.end_with(request);
  return {Clock::now() - start, status};
}

struct State {
  const char* kind;
  const char* change;  // {0} is a name of the scenario's own, and {1} a number.
  const char* probe;   // Its answer, or its failure, differs after the change.
};

std::vector<State> states_of(Backend backend) {
  const State table{"temporary table", "CREATE TEMPORARY TABLE scratch (a int)",
                    "SELECT concat('rows: ', count(*)) FROM scratch"};
  if (backend == Backend::postgres) {
    return {{"role", "SET ROLE {0}", "SELECT concat(current_user)"},
            {"search path", "SET search_path = elsewhere", "SELECT current_setting('search_path')"},
            table,
            {"lock", "SELECT concat(pg_advisory_lock({1}))",
             "SELECT concat(count(*)) FROM pg_locks WHERE locktype = 'advisory' AND objid = {1}"}};
  }
  return {{"role", "SET ROLE {0}", "SELECT coalesce(current_role(), 'none')"},
          {"database", "USE mysql", "SELECT database()"},
          table,
          {"lock", "DO get_lock('{0}', 0)", "SELECT if(is_free_lock('{0}'), 'free', 'held')"}};
}

}  // namespace

int failures_after_kill(const Contestant& contestant, Duration pause) {
  const Server& server = contestant.route.shared_server();
  Subject subject(contestant);
  subject.open(server.port());
  subject.require(fill());
  server.kill_connections();
  sleep_for(pause);
  int failures = 0;
  for (int i = 0; i < 20; ++i) failures += subject.ask(query).ok ? 0 : 1;
  return failures;
}

Duration recovery_after_outage(const Contestant& contestant, Duration outage) {
  const std::unique_ptr<Server> server = contestant.route.start_server();
  Subject subject(contestant);
  subject.open(server->port());
  subject.require(fill());
  server->stop();
  auto success = std::async(std::launch::async, first_success, std::ref(subject));
  sleep_for(outage);
  server->start();
  const Clock::time_point back = Clock::now();
  return std::max(success.get(), back) - back;  // The pool may see the server first.
}

TimedFailure borrow_when_frozen(const Contestant& contestant) {
  Scene scene(contestant);
  scene.open_full({.borrow_timeout = short_timeout});
  scene.network.freeze();
  sleep_for(past_trust);
  return failing_query(scene.subject);
}

TimedFailure query_when_frozen(const Contestant& contestant) {
  Scene scene(contestant);
  scene.open_full({.statement_timeout = short_timeout});
  first_success(scene.subject);
  scene.network.freeze();
  return failing_query(scene.subject);
}

Ending close_when_frozen(const Contestant& contestant) {
  Scene scene(contestant);
  scene.open_full();
  scene.network.freeze();
  return ending(scene.subject, "close");
}

Ending exit_with_stuck_workers(const Contestant& contestant) {
  Scene scene(contestant);
  scene.open_full({.borrow_timeout = 500ms});
  scene.network.freeze();
  sleep_for(past_trust);
  failing_query(scene.subject);
  return ending(scene.subject, "exit");
}

std::vector<Duration> recoveries_after_freezes(const Contestant& contestant,
                                               const PoolOptions& options, int freezes,
                                               Duration pause) {
  Scene scene(contestant);
  scene.subject.open(scene.network.port(), options);
  std::vector<Duration> recoveries(freezes);
  for (Duration& recovery : recoveries) {
    scene.subject.require(fill(options));
    scene.network.freeze_existing();
    sleep_for(pause);
    const Clock::time_point start = Clock::now();
    recovery = first_success(scene.subject) - start;
  }
  return recoveries;
}

Duration cold_start(const Contestant& contestant, std::chrono::milliseconds connect_time) {
  Scene scene(contestant);
  scene.network.delay_connects(connect_time);
  const Clock::time_point start = Clock::now();
  scene.open_full();
  return Clock::now() - start;
}

Burst burst(const Contestant& contestant, std::chrono::milliseconds connect_time) {
  Scene scene(contestant);
  scene.subject.open(scene.network.port(), {.size = 50, .minimum_idle = 5});
  if (!eventually([&] { return scene.network.open_connections() >= 5; })) {
    throw Hang("the pool does not reach its minimum");
  }
  sleep_for(300ms);  // For their logins.
  scene.network.delay_connects(connect_time);
  for (int i = 0; i < 200; ++i) scene.subject.require(query);  // A JVM is slow at first.
  const Duration took = std::stol(scene.subject.require({"burst", "50"})) * 1us;
  sleep_for(1s);  // For connects that the burst has set off.
  return {took, scene.network.peak_connections()};
}

AbandonedTransaction leave_transaction_open(const Contestant& contestant) {
  Scene scene(contestant);
  const std::string table = scene.own_name("note");
  scene.server.admin(fmt::format("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} (a int)", table));
  scene.open_full({.size = 1});
  scene.subject.require({"run", "BEGIN", fmt::format("INSERT INTO {} VALUES (1)", table)});
  scene.subject.require({"run", fmt::format("INSERT INTO {} VALUES (2)", table)});
  scene.subject.end_with("close");
  const auto has = [&](int row) {
    return !scene.server.admin(fmt::format("SELECT a FROM {} WHERE a = {}", table, row)).empty();
  };
  return {has(1), has(2)};
}

std::vector<std::string> leaked_state(const Contestant& contestant) {
  Scene scene(contestant);
  const std::string role = scene.own_name("visitor");
  scene.server.admin(fmt::format("DROP ROLE IF EXISTS {0}; CREATE ROLE {0}; GRANT {0} TO {1}", role,
                                 Server::username));
  scene.open_full({.size = 1});
  const auto filled = [&](const char* sql) {
    return fmt::format(fmt::runtime(sql), role, scene.network.port());
  };
  std::vector<std::string> leaks;
  for (const auto& [kind, change, probe] : states_of(contestant.route.backend)) {
    const std::string changed = scene.subject.require({"run", filled(change), filled(probe)});
    if (scene.subject.ask({"run", filled(probe)}).text == changed) leaks.emplace_back(kind);
  }
  return leaks;
}

}  // namespace lumapool::test
