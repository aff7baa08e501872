// process.cc: starts children through setpriv, which sets their user and parent-death signal.
#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "tests/support/files.h"

namespace lumapool::test {
namespace {

constexpr uid_t nobody = 65534;

std::vector<std::string> wrap(const Command& command) {
  std::vector<std::string> words{"setpriv", "--pdeathsig", sigabbrev_np(command.stop_signal)};
  if (command.unprivileged && geteuid() == 0) {
    const std::string id = std::to_string(nobody);
    words.insert(words.end(), {"--reuid", id, "--regid", id, "--clear-groups"});
  }
  words.emplace_back("env");
  words.insert(words.end(), command.environment.begin(), command.environment.end());
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  return words;
}

/// Returns the child's id, or a negated error number.
pid_t spawn(std::vector<std::string> words, int output, const char* input = "/dev/null") {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv.front(), &files, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? pid : -error;
}

int await_exit(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string written_to(int output) { return read_file("/proc/self/fd/" + std::to_string(output)); }

std::string unless_failed(const std::string& program, int status, std::string output) {
  if (status == 0) return output;
  throw std::runtime_error(program + " ended with status " + std::to_string(status) + ":\n" +
                           output);
}

}  // namespace

Process::Process(const Command& command)
    : stop_signal_(command.stop_signal),
      output_(memfd_create("output", MFD_CLOEXEC)),
      parent_(getpid()) {
  std::promise<pid_t> started;
  std::promise<int> ended;
  std::future<pid_t> pid = started.get_future();
  status_ = ended.get_future();
  // The parent-death signal comes when the spawning thread ends, so each child gets its own.
  std::thread([words = wrap(command), output = output_, started = std::move(started),
               ended = std::move(ended)]() mutable {
    const pid_t child = spawn(std::move(words), output);
    started.set_value(child);
    if (child > 0) ended.set_value(await_exit(child));
  }).detach();
  pid_ = pid.get();
  if (pid_ < 0) {
    close(output_);
    throw std::system_error(-pid_, std::generic_category(), "cannot run setpriv");
  }
}

Process::~Process() {
  if (getpid() == parent_) {  // A forked copy of the parent leaves the child alone.
    signal(stop_signal_);
    status_.wait();
  }
  close(output_);
}

void Process::signal(int number) const {
  if (!wait_for({})) kill(pid_, number);
}

int Process::wait() const { return status_.get(); }

std::optional<int> Process::wait_for(std::chrono::milliseconds limit) const {
  if (status_.wait_for(limit) != std::future_status::ready) return std::nullopt;
  return status_.get();
}

std::string Process::output() const { return written_to(output_); }

std::string run(const Command& command) {
  const Process process(command);
  const int status = process.wait();
  return unless_failed(command.arguments.front(), status, process.output());
}

TimedRun run_timed(const std::vector<std::string>& arguments, const std::string& input_file) {
  const int output = memfd_create("output", MFD_CLOEXEC);
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = spawn(arguments, output, input_file.c_str());
  const int status = child > 0 ? await_exit(child) : child;
  const auto length = std::chrono::steady_clock::now() - start;
  std::string text = written_to(output);
  close(output);
  if (child < 0) throw std::system_error(-child, std::generic_category(), arguments.front());
  return {unless_failed(arguments.front(), status, std::move(text)), length};
}

void give_to_unprivileged_user(const std::filesystem::path& path) {
  if (geteuid() == 0 && chown(path.c_str(), nobody, nobody) != 0) {
    throw std::system_error(errno, std::generic_category(), "chown " + path.string());
  }
}

}  // namespace lumapool::test
