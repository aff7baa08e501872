// process.h: a child process that never outlives the program that started it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <optional>
#include <string>
#include <vector>

namespace lumapool::test {

struct Command {
  std::vector<std::string> arguments{};    ///< The first is the program, looked for in PATH.
  std::vector<std::string> environment{};  ///< NAME=value, on top of this process's own.
  bool unprivileged = false;               ///< Under root, runs as the user "nobody".
  int stop_signal = SIGKILL;               ///< Sent by the destructor, and when the parent dies.
};

/// An exit status is the exit code, or 128 plus the number of the fatal signal.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  int wait() const;  // NOLINT(modernize-use-nodiscard): the wait may be all that is wanted.
  /// The exit status, or nothing if the process still runs after `limit`.
  [[nodiscard]] std::optional<int> wait_for(std::chrono::milliseconds limit) const;
  /// Standard output and standard error so far, as one text.
  [[nodiscard]] std::string output() const;

 private:
  int stop_signal_;
  int output_;
  pid_t parent_;
  pid_t pid_ = 0;
  std::shared_future<int> status_;
};

/// Runs a command to its end and returns its output. Throws, with the output, if it fails.
std::string run(const Command& command);

struct TimedRun {
  std::string output;
  std::chrono::duration<double> length;
};
/// As run(), for a program that soon ends by itself: no other is started on the way to it.
TimedRun run_timed(const std::vector<std::string>& arguments, const std::string& input_file);

/// Under root, gives a file to the user that `unprivileged` commands run as.
void give_to_unprivileged_user(const std::filesystem::path& path);

}  // namespace lumapool::test
