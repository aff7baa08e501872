// main.cc: a pool over a primary and its standbys. Usage: failover URL URL...
#include <lumapool/lumapool.h>

#include <iostream>
#include <string>
#include <vector>

namespace {

using namespace std::chrono_literals;

// Only the application knows that this write is safe to repeat: its key makes a second one fail.
void record_order(lumapool::Pool& pool, int id) {
  for (int attempt = 1;; ++attempt) {
    try {
      pool.execute("INSERT INTO orders (id) VALUES (?)", id);
      return;
    } catch (const lumapool::ConstraintError&) {
      return;  // It is there already, perhaps from an attempt whose answer was lost.
    } catch (const lumapool::ConnectionError&) {  // The primary died,
      if (attempt == 3) throw;
    } catch (const lumapool::TimeoutError&) {  // or froze,
      if (attempt == 3) throw;
    } catch (const lumapool::ReadOnlyError&) {  // or was demoted.
      if (attempt == 3) throw;
    }
  }
}

void run(const std::vector<std::string>& urls) {
  lumapool::Config config;
  config.url = urls.front();
  config.failover_urls.assign(urls.begin() + 1, urls.end());
  config.statement_timeout = 5s;  // Frees a caller whose server has frozen.
  lumapool::Pool pool(config);

  record_order(pool, 42);
  const auto count = [&] { return pool.query_value<int>("SELECT count(*) FROM orders"); };
  const int now = count();                                        // On the primary.
  const int lately = pool.transaction({.replica = true}, count);  // On a replica, which may lag.
  std::cout << "orders on the primary: " << now << ", on a replica: " << lately << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: failover URL URL...\nThe database needs: orders (id int PRIMARY KEY)\n";
    return 2;
  }
  try {
    run({argv + 1, argv + argc});
  } catch (const lumapool::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
