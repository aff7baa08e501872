// server.cc: starting, stopping and watching a server, whichever its make.
#include "tests/support/server.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "tests/support/eventually.h"

namespace lumapool::test {

void Server::launch(Command command, int shutdown_signal) {
  command_ = std::move(command);
  shutdown_signal_ = shutdown_signal;
  start();
}

void Server::start() {
  if (process_ && !process_->wait_for({})) return;
  process_ = std::make_unique<Process>(command_);
  bool ready = false;
  const auto settled = [&] {
    ready = answers();
    return ready || process_->wait_for({});
  };
  if (!eventually(settled, std::chrono::minutes(2)) || !ready) {
    throw std::runtime_error(command_.arguments.front() + " did not start:\n" + log());
  }
}

void Server::stop() {
  process_->signal(shutdown_signal_);
  process_->wait();
}

void Server::crash() {
  process_->signal(command_.stop_signal);
  process_->wait();
}

void Server::restart() {
  stop();
  start();
}

std::string Server::log() const { return process_->output(); }

int Server::connection_count() const { return static_cast<int>(sessions().size()); }

void Server::kill_connections() const {
  const std::vector<std::string> doomed = sessions();
  if (doomed.empty()) return;
  std::string script;
  for (const std::string& id : doomed) script += kill_session_sql(id) + ';';
  admin(script);
  const auto gone = [&] {
    const std::vector<std::string> left = sessions();
    return std::ranges::find_first_of(left, doomed) == left.end();
  };
  if (!eventually(gone)) throw std::runtime_error("killed sessions are still there");
}

std::vector<std::string> Server::sessions() const {
  std::istringstream lines(admin(list_sessions_sql()));
  std::vector<std::string> ids;
  for (std::string id; std::getline(lines, id);) ids.push_back(id);
  return ids;
}

bool Server::answers() const {
  try {
    admin("SELECT 1");
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

PostgresServer& shared_postgres() {
  static PostgresServer server;
  return server;
}

MariadbServer& shared_mariadb() {
  static MariadbServer server;
  return server;
}

}  // namespace lumapool::test
