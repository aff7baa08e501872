// write_load.cc: the writers' loop, and their record.
#include "tests/failover/write_load.h"

#include <atomic>
#include <set>

#include "tests/failover/cluster.h"

namespace lumapool::test {

WriteLoad::WriteLoad(Backend backend, const Config& config, int threads)
    : pool_(config), insert_("INSERT INTO writes VALUES (?, ?, " + server_port_sql(backend) + ")") {
  static std::atomic<int> last_writer = 0;  // Several loads share a table.
  while (std::ssize(writers_) < threads) {
    writers_.emplace_back(
        [this, writer = ++last_writer](const std::stop_token& stop) { write_until(stop, writer); });
  }
}

void WriteLoad::write_until(const std::stop_token& stop, int writer) {
  for (int serial = 0; !stop.stop_requested(); ++serial) {
    Write write{.writer = writer, .serial = serial, .began = Clock::now()};
    const auto insert = [&] { pool_.execute(insert_, writer, serial); };
    try {
      writer % 2 == 0 ? insert() : pool_.transaction(insert);
      write.acknowledged = true;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): recorded as not acknowledged.
    }
    write.ended = Clock::now();
    {
      const std::scoped_lock lock(mutex_);
      writes_.push_back(write);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

std::optional<WriteLoad::Clock::time_point> WriteLoad::all_wrote_after(
    Clock::time_point time) const {
  const std::scoped_lock lock(mutex_);
  std::set<int> seen;
  for (const Write& write : writes_) {
    if (write.acknowledged && write.ended > time) seen.insert(write.writer);
    if (seen.size() == writers_.size()) return write.ended;
  }
  return std::nullopt;
}

std::vector<WriteLoad::Write> WriteLoad::stop() {
  for (std::jthread& writer : writers_) writer.request_stop();
  for (std::jthread& writer : writers_) writer.join();
  return writes_;
}

}  // namespace lumapool::test
