// connection.h: one open Qt driver and its statements, as drivers/common/plugin.h wants them.
#pragma once

#include <memory>
#include <optional>

#include "drivers/qtsql/client.h"
#include "drivers/qtsql/link.h"
#include "drivers/qtsql/sqlite_database.h"
#include "drivers/qtsql/stock_driver.h"

namespace lumapool::drivers::qtsql {

class Connection : public Link {
 public:
  using Shared = SqliteDatabase;

  Connection(const lumapool_connect_request& request, lumapool_connection_info& info)
      : Connection(address_of(request), Defaults::pool, request, info) {}
  // With Defaults::client, the address is opened just as it is.
  Connection(Address address, Defaults defaults, const lumapool_connect_request& request,
             lumapool_connection_info& info);
  virtual ~Connection();

  void begin(lumapool_isolation isolation, bool read_only);
  void commit();
  void rollback();
  lumapool_reset_outcome reset(std::uint32_t borrower_did);
  void cancel() { client_->cancel(); }
  Link* native_handle() noexcept {
    note_foreign_use();
    return this;
  }
  // Qt's results do not talk to the server once their driver is closed.
  void abandon() noexcept {
    if (!client_->closes_after_statements()) close();
  }
  static void inventory(lumapool_inventory_sink sink, void* context);

  // A move costs as much as a query on SQLite, and the known backends are reached without events.
  Visit visit_if_needed() { return client_->backend() == Backend::other ? Visit(*this) : Visit(); }
  // These two throw Failure once the connection is closed.
  void check_open() const;
  Client& client();
  [[nodiscard]] bool is_closed() const { return closed_; }

  [[nodiscard]] QSqlDriver& driver() const override { return **driver_; }
  [[nodiscard]] const Address& address() const override { return address_; }
  [[nodiscard]] Backend backend() const override { return client_->backend(); }
  [[nodiscard]] Defaults defaults() const override { return defaults_; }
  lumapool_transaction_state transaction_state() noexcept override;
  [[nodiscard]] Failure failure_of(const QSqlError& error, const Result& source) const override {
    return client_->failure_of(error, source);
  }
  void note_foreign_use() noexcept final { client_->note_foreign_use(); }
  [[nodiscard]] bool buffers_rows(bool forward_only) const final {
    return client_->buffers_rows(forward_only);
  }
  [[nodiscard]] bool can_heed_cancel() const final { return client_->can_heed_cancel(); }
  void heed_cancel(bool on) final { client_->heed_cancel(on); }
  void set_running(const QSqlResult* result) final { client_->set_running(result); }
  bool attach() final;
  void detach() final;
  void read_rest() noexcept final;
  void close() noexcept final;

 private:
  void open(const lumapool_connect_request& request);

  Address address_;
  Defaults defaults_;
  std::optional<SqliteDatabase> own_database_;  // If the pool shares none.
  std::optional<StockDriver> driver_;
  std::unique_ptr<Client> client_;
  bool closed_ = false;
};

class Statement {
 public:
  Statement(Connection& connection, const lumapool_statement_text& text)
      : connection_(&connection), statement_(connection.client().prepare(text)) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  void execute(Values parameters, lumapool_fetch_mode mode, lumapool_result& result);
  const lumapool_value* fetch();
  bool next_result(lumapool_result& result);
  void close_result();
  std::int64_t execute_batch(Values parameters, std::size_t rows);

 private:
  Connection* connection_;
  std::unique_ptr<ClientStatement> statement_;
};

}  // namespace lumapool::drivers::qtsql
