// lumapool_subject.cc: lumapool's side of the conversation that subject.h describes.
#include <lumapool/lumapool.h>

#include <QCoreApplication>
#include <algorithm>
#include <fstream>
#include <future>
#include <latch>
#include <sstream>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Fields = std::vector<std::string>;

// Static, so that "exit" destroys it after main, and after the QCoreApplication.
std::unique_ptr<lumapool::Pool> pool;
lumapool::Pool* volatile never_destroyed;
std::chrono::milliseconds borrow_timeout;

void open(const Fields& request) {
  lumapool::Config config{
      .url = request.at(1), .username = request.at(2), .password = request.at(3)};
  if (const int size = std::stoi(request.at(4))) config.maximum_pool_size = size;
  if (const int minimum = std::stoi(request.at(5))) config.minimum_idle = minimum;
  borrow_timeout = std::stoi(request.at(6)) * 1ms;
  config.statement_timeout = std::stoi(request.at(7)) * 1ms;
  if (const int limit = std::stoi(request.at(8))) config.validation_timeout = limit * 1ms;
  pool = std::make_unique<lumapool::Pool>(config);
}

std::string run(std::span<const std::string> statements) {
  lumapool::Lease lease = borrow_timeout > 0ms ? pool->acquire(borrow_timeout) : pool->acquire();
  std::string value;
  for (const std::string& sql : statements) {
    if (sql.starts_with("SELECT")) {
      value = lease.query_value<std::string>(sql);
    } else {
      lease.execute(sql);
    }
  }
  return value;
}

// Starts them together, and returns the microseconds until the last has ended.
std::string on_threads(int count, const std::function<void()>& task) {
  std::latch ready(count);
  std::latch go(1);
  std::vector<std::future<Clock::time_point>> ends(count);
  for (auto& end : ends) {
    end = std::async(std::launch::async, [&] {
      ready.count_down();
      go.wait();
      task();
      return Clock::now();
    });
  }
  ready.wait();
  const Clock::time_point start = Clock::now();
  go.count_down();
  Clock::time_point last = start;
  for (auto& end : ends) last = std::max(last, end.get());
  return std::to_string((last - start) / 1us);
}

std::string answer(const Fields& request) {
  const std::string& verb = request.at(0);
  if (verb == "run") return run(std::span(request).subspan(1));
  if (verb == "open") {
    open(request);
    return "";
  }
  const int count = std::stoi(request.at(1));
  if (verb == "burst") {
    return on_threads(count, [] {
      lumapool::Lease lease = pool->acquire();
      lease.query_value<int>("SELECT 1");
      std::this_thread::sleep_for(2ms);
    });
  }
  std::latch all_hold(count);
  return on_threads(count, [&] {
    const lumapool::Lease lease = pool->acquire();
    all_hold.arrive_and_wait();
  });
}

}  // namespace

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  std::ifstream requests(argv[1]);
  std::ofstream replies(argv[2]);
  replies << std::unitbuf << "ok\t\n";
  for (std::string line; std::getline(requests, line);) {
    if (line == "close") pool->close();
    if (line == "leak") never_destroyed = pool.release();
    if (line == "close" || line == "leak" || line == "exit") break;
    Fields request;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, '\t');) request.push_back(field);
    try {
      replies << "ok\t" + answer(request) + '\n';
    } catch (const lumapool::Error& error) {
      std::string message = error.what();
      std::ranges::replace(message, '\n', ' ');
      replies << "error\t" + message + '\n';
    }
  }
}
