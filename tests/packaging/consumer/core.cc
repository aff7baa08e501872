// core.cc: an application that links the core alone. Threads share a pool on the URL it is given.
#include <lumapool/lumapool.h>

#include <iostream>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
  try {
    lumapool::Pool pool({.url = argc > 1 ? argv[1] : "sqlite::memory:", .maximum_pool_size = 2});
    pool.execute("CREATE TABLE item (n INTEGER)");
    {
      std::vector<std::jthread> threads;
      for (const int n : {10, 12, 20}) {
        threads.emplace_back([&pool, n] { pool.execute("INSERT INTO item VALUES (?)", n); });
      }
    }
    std::cout << pool.query_value<int>("SELECT sum(n) FROM item") << '\n';
    pool.execute("DROP TABLE item");
  } catch (const lumapool::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
