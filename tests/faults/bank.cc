// bank.cc: the tellers, the faults and the audit.
#include "tests/faults/bank.h"

#include <fmt/format.h>
#include <lumapool/lumapool.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <sstream>
#include <thread>
#include <vector>

#include "tests/support/eventually.h"
#include "tests/support/proxy.h"

namespace lumapool::test {
namespace {

using namespace std::chrono_literals;
using std::this_thread::sleep_for;

constexpr int account_count = 200;
constexpr int opening_balance = 1000;
constexpr int teller_count = 16;

enum class Fault : std::uint8_t { kill, restart, cut, lose_commit, freeze_existing, freeze_all };
enum class Outcome : std::uint8_t { committed, failed, unknown };

class Bank {
 public:
  Bank(const Target& route, Server& server)
      : server_(server), network_(server.port()), pool_(config(route)) {
    server_.admin(
        "DROP TABLE IF EXISTS account, transfer;"
        "CREATE TABLE account (id int PRIMARY KEY, balance bigint);"
        "CREATE TABLE transfer (id int PRIMARY KEY, payer int, payee int, amount int)");
    std::vector<std::string> rows(account_count);
    for (int id = 0; id < account_count; ++id)
      rows[id] = fmt::format("({}, {})", id, opening_balance);
    server_.admin(fmt::format("INSERT INTO account VALUES {}", fmt::join(rows, ", ")));
  }

  Audit run(std::uint32_t seed, std::chrono::milliseconds length) {
    std::mt19937 random(seed);
    {
      std::vector<std::jthread> tellers(teller_count);
      for (std::jthread& teller : tellers) {
        teller =
            std::jthread([this, own = std::mt19937(random())](const std::stop_token& stop) mutable {
              while (!stop.stop_requested()) transfer(own);
            });
      }
      const auto end = std::chrono::steady_clock::now() + length;
      for (; std::chrono::steady_clock::now() < end; ++audit_.faults) {
        sleep_for(random() % 400 * 1ms);
        const Fault fault = next_fault(random);
        cause(fault, random() % 2000 * 1ms);
      }
    }
    if (!eventually([&] { return transfer(random) == Outcome::committed; })) {
      report("the pool has not recovered");
    }
    if (pool_.stats().active != 0) report("a connection is still lent");
    pool_.close();
    network_.cut();
    // An unknown commit may be under way until its session has ended.
    if (!eventually([&] { return server_.connection_count() == 0; })) report("sessions are left");
    check_books();
    return audit_;
  }

 private:
  [[nodiscard]] Config config(const Target& route) const {
    auto config = route.login(network_.port()).as<Config>();
    config.connection_timeout = 2s;
    config.statement_timeout = 700ms;
    config.lazy = true;
    config.on_log = [](LogLevel, std::string_view) {};
    return config;
  }

  // Drawn as from a deck of cards, so that even a short run meets every kind.
  Fault next_fault(std::mt19937& random) {
    using enum Fault;
    if (deck_.empty()) {
      deck_ = {kill, restart, cut, lose_commit, freeze_existing, freeze_all};
      std::ranges::shuffle(deck_, random);
    }
    const Fault fault = deck_.back();
    deck_.pop_back();
    return fault;
  }

  void cause(Fault fault, std::chrono::milliseconds length) {
    switch (fault) {
      case Fault::kill:
        return server_.kill_connections();
      case Fault::restart:
        return server_.restart();
      case Fault::cut:
        return network_.cut();
      case Fault::lose_commit:
        return network_.cut_answer_to("COMMIT");
      case Fault::freeze_existing:
        network_.freeze_existing();
        break;
      case Fault::freeze_all:
        network_.freeze();
    }
    sleep_for(length);
    network_.thaw();
  }

  Outcome transfer(std::mt19937& random) {
    const int id = ++last_id_;
    // The lower account goes first, so that transfers never deadlock.
    const int payer = static_cast<int>(random() % (account_count - 1));
    const int payee = payer + 1 + static_cast<int>(random() % (account_count - 1 - payer));
    const int amount = 1 + static_cast<int>(random() % 100);
    const auto debit = [&](Lease& lease) {
      lease.execute("UPDATE account SET balance = balance - ? WHERE id = ?", amount, payer);
    };
    Outcome outcome = Outcome::failed;
    try {
      if (random() % 10 == 0) {  // A careless teller leaves half a transfer for the pool to undo.
        Lease lease = pool_.acquire();
        lease.execute("BEGIN");
        debit(lease);
      } else {
        pool_.transaction([&](Lease& lease) {
          debit(lease);
          lease.execute("UPDATE account SET balance = balance + ? WHERE id = ?", amount, payee);
          lease.execute("INSERT INTO transfer VALUES (?, ?, ?, ?)", id, payer, payee, amount);
        });
        outcome = Outcome::committed;
      }
    } catch (const CommitUnknownError&) {
      outcome = Outcome::unknown;
    } catch (const ConnectionError&) {  // NOLINT(bugprone-empty-catch): what a fault should cause,
    } catch (const TimeoutError&) {     // NOLINT(bugprone-empty-catch): as is this.
    } catch (const Error& error) {
      report(fmt::format("a fault came as another kind of error: {}", error.what()));
    }
    const std::scoped_lock lock(mutex_);
    outcomes_[id] = outcome;
    return outcome;
  }

  void check_books() {
    const std::string total = server_.admin("SELECT sum(balance) FROM account");
    if (total != std::to_string(account_count * opening_balance)) report("the total is " + total);
    const std::string wrong = server_.admin(fmt::format(
        "SELECT id FROM (SELECT id, balance - {} AS gain FROM account UNION ALL "
        "SELECT payer, amount FROM transfer UNION ALL SELECT payee, -amount FROM transfer) entry "
        "GROUP BY id HAVING sum(gain) <> 0",
        opening_balance));
    if (!wrong.empty()) report("balances differ from the transfers");

    std::istringstream ids(server_.admin("SELECT id FROM transfer"));
    const std::set<int> stored(std::istream_iterator<int>(ids), {});
    for (const auto& [id, outcome] : outcomes_) {
      if (outcome == Outcome::committed) {
        ++audit_.committed;
        if (!stored.contains(id)) report("an acknowledged transfer is missing");
      } else if (outcome == Outcome::failed) {
        ++audit_.failed;
        if (stored.contains(id)) report("a transfer that failed is stored");
      } else {
        ++audit_.unknown;
      }
    }
  }

  void report(const std::string& problem) {
    const std::scoped_lock lock(mutex_);
    audit_.problems.insert(problem);
  }

  Server& server_;
  Proxy network_;
  Pool pool_;
  std::vector<Fault> deck_;
  std::atomic<int> last_id_{0};
  std::mutex mutex_;  // Guards outcomes_ and audit_.problems.
  std::map<int, Outcome> outcomes_;
  Audit audit_;
};

}  // namespace

Audit run_bank(const Target& route, Server& server, std::uint32_t seed,
               std::chrono::milliseconds length) {
  return Bank(route, server).run(seed, length);
}

}  // namespace lumapool::test
