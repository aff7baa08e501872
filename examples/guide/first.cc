#include <lumapool/lumapool.h>

#include <iostream>

int main() {
  lumapool::Pool pool({.url = "sqlite::memory:"});  // or postgresql://, odbc:, qt+psql://, ...
  pool.execute("CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT)");
  pool.transaction([&] { pool.execute("INSERT INTO item VALUES (?, ?)", 1, "lamp"); });
  for (const lumapool::Row& row : pool.query("SELECT id, name FROM item")) {
    std::cout << row.get<int>(0) << ' ' << row.get<std::string>("name") << '\n';
  }
}
