// fake_server.cc: the fake driver, over the state that tests steer.
#include "tests/unit/fake_server.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "drivers/common/plugin.h"

namespace lumapool::test {
namespace {

using drivers::Failure;

class Connection {
 public:
  Connection(const lumapool_connect_request& request, lumapool_connection_info& info)
      : server_(FakeServer::at(request.url)) {
    session_.number = server_.connect(request.password);
    info.syntax = LUMAPOOL_SYNTAX_POSTGRES;
    info.is_replica_sql = "IS REPLICA";
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { server_.disconnect(); }

  std::int64_t run(const std::string& sql) {
    server_.run(session_.number, sql);
    if (sql == "IS REPLICA") return server_.state().replica ? 1 : 0;
    return session_.number;
  }
  void fetch() { server_.fetch(); }
  void begin(lumapool_isolation /*isolation*/, bool /*read_only*/) { run("BEGIN"); }
  void commit() { run("COMMIT"); }
  void rollback() { run("ROLLBACK"); }
  lumapool_reset_outcome reset(std::uint32_t /*borrower_did*/) {
    run("RESET");
    return server_.state().can_reset ? LUMAPOOL_RESET_WHOLE : LUMAPOOL_RESET_IMPOSSIBLE;
  }
  static lumapool_transaction_state transaction_state() { return LUMAPOOL_TRANSACTION_UNKNOWN; }
  void cancel() { server_.run(0, "CANCEL"); }
  void* native_handle() { return &session_; }

 private:
  FakeServer& server_;
  FakeSession session_;
};

class Statement {
 public:
  Statement(Connection& connection, const lumapool_statement_text& text)
      : connection_(connection), sql_(text.sql) {}

  void execute(std::span<const lumapool_value> /*parameters*/, lumapool_fetch_mode mode,
               lumapool_result& result) {
    cell_.type = LUMAPOOL_INTEGER;
    cell_.integer = connection_.run(sql_);
    unread_ = true;
    streams_ = mode == LUMAPOOL_FETCH_STREAM;
    result = {.column_count = 1, .column_names = &name, .changed = 0};
  }
  const lumapool_value* fetch() {
    if (streams_) connection_.fetch();
    return std::exchange(unread_, false) ? &cell_ : nullptr;
  }
  void close_result() {
    if (std::exchange(unread_, false)) connection_.run("DISCARD ROWS");
  }

 private:
  static constexpr lumapool_text name{"session", 7};
  Connection& connection_;
  std::string sql_;
  lumapool_value cell_{};
  bool unread_ = false;
  bool streams_ = false;
};

}  // namespace

FakeServer::FakeServer() = default;

FakeServer::~FakeServer() {
  set(&State::frozen, false);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return state_.open == 0 && state_.blocked == 0; });
}

std::string FakeServer::url() const {
  return "fake:" + std::to_string(reinterpret_cast<std::uintptr_t>(this));
}

FakeServer& FakeServer::at(const std::string& url) {
  return *reinterpret_cast<FakeServer*>(std::stoull(url.substr(url.find(':') + 1)));
}

FakeServer::State FakeServer::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

int FakeServer::count(const std::string& sql) const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(std::ranges::count(state_.statements, sql));
}

void FakeServer::await_thaw(std::unique_lock<std::mutex>& lock) {
  ++state_.blocked;
  changed_.wait(lock, [&] { return !state_.frozen; });
  --state_.blocked;
  changed_.notify_all();
}

int FakeServer::connect(const std::string& password) {
  std::unique_lock lock(mutex_);
  ++state_.attempts;
  await_thaw(lock);
  if (state_.down) throw Failure(LUMAPOOL_ERROR_CONNECTION, "connection refused", "08001");
  if (state_.password && password != state_.password) {
    throw Failure(LUMAPOOL_ERROR_LOGIN, "the password " + password + " is wrong", "28P01");
  }
  state_.peak = std::max(state_.peak, ++state_.open);
  return ++state_.opened;
}

void FakeServer::run(int session, const std::string& sql) {
  std::unique_lock lock(mutex_);
  state_.statements.push_back(sql);
  if (sql == "CANCEL") return;
  await_thaw(lock);
  if (state_.down || session <= state_.killed_up_to) {
    throw Failure(LUMAPOOL_ERROR_CONNECTION, "the server closed the connection", "08006");
  }
  if (sql == "FAIL" || (sql == "ROLLBACK" && state_.fails_rollback)) {
    throw Failure(LUMAPOOL_ERROR_CONSTRAINT, "the value 4111-1111 exists", "23505");
  }
  if (state_.replica && sql.starts_with("INSERT")) {
    throw Failure(LUMAPOOL_ERROR_READ_ONLY, "the server is read-only", "25006");
  }
}

void FakeServer::fetch() {
  std::unique_lock lock(mutex_);
  ++state_.fetches;
  changed_.wait(lock, [&] { return !state_.holds_rows; });
}

void FakeServer::disconnect() {
  const std::scoped_lock lock(mutex_);
  --state_.open;
  changed_.notify_all();
}

}  // namespace lumapool::test

const lumapool_driver* lumapool_driver_entry() {
  using namespace lumapool;
  return drivers::Plugin<test::Connection, test::Statement>::table("fake");
}
