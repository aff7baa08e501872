// bank.cc: the demo's SQL, in a form that every database takes.
#include "examples/demo/bank.h"

#include <fmt/format.h>

#include <future>
#include <random>
#include <stdexcept>
#include <vector>

namespace demo {
namespace {

constexpr int account_count = 100;
constexpr int opening_balance = 1000;
constexpr int reads_per_transfer = 9;

struct Account {
  int id;
  int balance;
  int changes;
};

}  // namespace

Bank::Bank(lumapool::Pool& pool)
    : pool_(pool), table_(fmt::format("lumapool_demo_{:08x}", std::random_device()())) {
  pool_.execute("CREATE TABLE " + table_ +
                " (id INTEGER NOT NULL PRIMARY KEY, balance INTEGER, changes INTEGER)");
}

Bank::~Bank() {
  try {
    pool_.execute("DROP TABLE " + table_);
  } catch (const lumapool::Error& error) {
    fmt::print(stderr, "demo: could not drop the table {}: {}\n", table_, error.what());
  }
}

Work Bank::serve(int threads, std::chrono::milliseconds length) {
  std::vector<Account> accounts(account_count);
  for (int id = 0; id < account_count; ++id) accounts[id] = {id, opening_balance, 0};
  pool_.execute_batch("INSERT INTO " + table_ + " VALUES (?, ?, ?)", accounts);

  const auto end = std::chrono::steady_clock::now() + length;
  std::vector<std::future<Work>> tellers(threads);
  for (int i = 0; i < threads; ++i) {
    tellers[i] = std::async(std::launch::async, &Bank::serve_until, this, end, i);
  }
  Work total;
  for (std::future<Work>& teller : tellers) {
    const Work work = teller.get();
    total.reads += work.reads;
    total.transfers += work.transfers;
  }
  return total;
}

Work Bank::serve_until(std::chrono::steady_clock::time_point end, unsigned seed) {
  const std::string read_balance = "SELECT balance FROM " + table_ + " WHERE id = ?";
  std::mt19937 random(seed);
  std::uniform_int_distribution any_account(0, account_count - 1);
  Work work;
  do {
    for (int i = 0; i < reads_per_transfer; ++i, ++work.reads) {
      pool_.query_value<int>(read_balance, any_account(random));
    }
    transfer(any_account(random), any_account(random), 5);
    ++work.transfers;
  } while (std::chrono::steady_clock::now() < end);
  return work;
}

void Bank::transfer(int from, int to, int amount) {
  // Rows are locked in order of id, so transfers cannot deadlock.
  if (from > to) return transfer(to, from, -amount);
  const std::string add =
      "UPDATE " + table_ + " SET balance = balance + ?, changes = changes + 1 WHERE id = ?";
  pool_.transaction([&](lumapool::Lease& lease) {
    lease.execute(add, -amount, from);
    lease.execute(add, amount, to);
  });
}

void Bank::audit(const Work& work) {
  std::int64_t money = 0;
  std::int64_t changes = 0;
  for (const Account& account :
       pool_.query_all<Account>("SELECT id, balance, changes FROM " + table_)) {
    money += account.balance;
    changes += account.changes;
  }
  if (money != account_count * opening_balance || changes != 2 * work.transfers) {
    throw std::runtime_error(
        fmt::format("after {} transfers the table has {} changes and {} in all", work.transfers,
                    changes, money));
  }
}

}  // namespace demo
