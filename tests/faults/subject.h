// subject.h: a pool in a process of its own, so that a hang or a crash is a result like any other.
//
// The process reads requests from a pipe and writes one reply to another for each. Both are lines
// of fields with tabs between them; a reply is "ok" or "error", and a text.
//
//   open URL USER PASSWORD SIZE MINIMUM_IDLE BORROW_MS STATEMENT_MS VALIDATION_MS
//                A 0 keeps the default.
//   run SQL...   Borrows, runs each, and replies with the last result's first value.
//   fill N       N threads each borrow, and return once all have.
//   burst N      N threads each borrow, query, work for 2 ms, and return. Replies microseconds.
//   close        Closes the pool, and ends the process.
//   exit         Ends the process, and leaves the pool to the runtime.
//   leak         Ends the process, and never destroys the pool. For lumapool only.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/target.h"

namespace lumapool::test {

using Clock = std::chrono::steady_clock;
using Fields = std::vector<std::string>;

/// A pool implementation, and its way to a database.
struct Contestant {
  Target route;
  Fields command{"tests/faults/lumapool_subject"};
  std::string url_prefix{};  ///< "jdbc:"
};

struct PoolOptions {
  int size = 0;
  int minimum_idle = 0;
  std::chrono::milliseconds borrow_timeout{0};
  std::chrono::milliseconds statement_timeout{0};
  std::chrono::milliseconds validation_timeout{0};
};

struct Reply {
  bool ok;
  std::string text;
};

struct Hang : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Subject {
 public:
  static constexpr std::chrono::seconds usual_patience{60};

  /// Starts the process, which has no pool yet.
  explicit Subject(const Contestant& contestant);

  void open(int port, const PoolOptions& options = {});
  /// Throws Hang if no reply comes in time.
  Reply ask(const Fields& request, std::chrono::seconds patience = usual_patience);
  /// As ask, and throws if the reply is an error.
  std::string require(const Fields& request);
  /// Sends "close", "exit" or "leak", and returns the process's exit status.
  int end_with(const std::string& request);

 private:
  [[nodiscard]] Socket make_pipe(const char* name) const;
  [[nodiscard]] Command command() const;
  void send(const Fields& request) const;
  Reply receive(std::chrono::seconds patience);

  Contestant contestant_;
  TempDirectory folder_;
  Socket requests_ = make_pipe("requests");
  Socket replies_ = make_pipe("replies");
  Process process_{command()};
};

}  // namespace lumapool::test
