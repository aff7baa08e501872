// refused_thread.cc: prints what becomes of tasks to which the system at first refuses a thread.
// A program of its own, as Qt warns of each refusal.
#include <lumapool/qt.h>

#include <QCoreApplication>
#include <iostream>
#include <optional>

#include "tests/support/no_new_threads.h"

namespace {

QFuture<bool> refused_task(lumapool::Pool& pool) {
  lumapool::Lease held = pool.acquire();
  auto future = lumapool::qt::run(pool, [](const QSqlDatabase&) { return qApp != nullptr; });
  const lumapool::test::NoNewThreads refusal;
  held.release();
  return future;
}

}  // namespace

int main(int argc, char** argv) {
  const bool ends_at_once = argc > 1;
  std::optional<QCoreApplication> application(std::in_place, argc, argv);
  lumapool::Pool pool({.url = "qt+sqlite::memory:", .maximum_pool_size = 1});
  const QFuture<bool> future = refused_task(pool);
  if (ends_at_once) {
    application.reset();
    std::cout << "finished: " << future.isFinished();
  } else {
    std::cout << "ran: " << future.result();
  }
  std::cout << ", lent: " << pool.stats().active << '\n';
}
