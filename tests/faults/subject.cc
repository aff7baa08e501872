// subject.cc: talks to a subject's process.
#include "tests/faults/subject.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/odbc_files.h"

namespace lumapool::test {

Subject::Subject(const Contestant& contestant) : contestant_(contestant) {
  receive(usual_patience);  // Its greeting.
}

// Open for both reading and writing, so that neither side waits for the other to open it.
Socket Subject::make_pipe(const char* name) const {
  const std::string path = folder_.file(name);
  mkfifo(path.c_str(), S_IRUSR | S_IWUSR);
  Socket pipe(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!pipe) throw std::runtime_error("cannot make the pipe " + path);
  return pipe;
}

Command Subject::command() const {
  use_private_odbc_files();
  Command command{.arguments = contestant_.command};
  command.arguments.push_back(folder_.file("requests"));
  command.arguments.push_back(folder_.file("replies"));
  return command;
}

void Subject::open(int port, const PoolOptions& options) {
  const Login login = contestant_.route.login(port);
  require({"open", contestant_.url_prefix + login.url, login.username, login.password,
           std::to_string(options.size), std::to_string(options.minimum_idle),
           std::to_string(options.borrow_timeout.count()),
           std::to_string(options.statement_timeout.count()),
           std::to_string(options.validation_timeout.count())});
}

Reply Subject::ask(const Fields& request, std::chrono::seconds patience) {
  send(request);
  return receive(patience);
}

std::string Subject::require(const Fields& request) {
  const Reply reply = ask(request);
  if (!reply.ok) throw std::runtime_error(request.front() + " failed: " + reply.text);
  return reply.text;
}

int Subject::end_with(const std::string& request) {
  send({request});
  const std::optional<int> status = process_.wait_for(usual_patience);
  if (!status) throw Hang("the process does not end\n" + process_.output());
  if (*status != 0) fmt::print(stderr, "{}\n", process_.output());
  return *status;
}

void Subject::send(const Fields& request) const {
  const std::string line = fmt::format("{}\n", fmt::join(request, "\t"));
  if (write(requests_.descriptor(), line.data(), line.size()) != std::ssize(line)) {
    throw std::runtime_error("cannot send a request");
  }
}

Reply Subject::receive(std::chrono::seconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  std::string line;
  while (!line.ends_with('\n')) {
    pollfd readable{.fd = replies_.descriptor(), .events = POLLIN, .revents = 0};
    if (char c = 0; poll(&readable, 1, 100) == 1 && read(readable.fd, &c, 1) == 1) {
      line += c;
    } else if (const std::optional<int> status = process_.wait_for({})) {
      throw std::runtime_error(fmt::format("ended with {}\n{}", *status, process_.output()));
    } else if (Clock::now() > deadline) {
      throw Hang(fmt::format("no reply in {} s\n{}", patience.count(), process_.output()));
    }
  }
  line.pop_back();
  return {line.starts_with("ok"), line.substr(line.find('\t') + 1)};
}

}  // namespace lumapool::test
