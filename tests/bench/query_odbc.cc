// query_odbc.cc: ODBC on PostgreSQL with no pool, and with unixODBC's own.
#include <fmt/format.h>
#include <sql.h>
#include <sqlext.h>

#include <array>
#include <fstream>
#include <stdexcept>

#include "tests/bench/query_clients.h"
#include "tests/support/odbc_files.h"

namespace lumapool::bench {
namespace {

std::string connection_string(const Database& database, const char* driver) {
  return fmt::format("Driver={};Servername=127.0.0.1;Port={};Database={};UID={};PWD={}", driver,
                     database.server().port(), test::Server::database, Database::username,
                     Database::password);
}

SQLCHAR* as_odbc(std::string& text) { return reinterpret_cast<SQLCHAR*>(text.data()); }

class Handle {
 public:
  Handle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
    check(SQLAllocHandle(type, parent, &handle_));
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (type_ == SQL_HANDLE_DBC) SQLDisconnect(handle_);
    SQLFreeHandle(type_, handle_);
  }

  [[nodiscard]] SQLHANDLE get() const { return handle_; }
  void check(SQLRETURN status) const {
    if (SQL_SUCCEEDED(status)) return;
    std::array<SQLCHAR, 512> message{};
    SQLGetDiagRec(type_, handle_, 1, nullptr, nullptr, message.data(), message.size(), nullptr);
    throw std::runtime_error(fmt::format("ODBC: {}", reinterpret_cast<char*>(message.data())));
  }

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

struct Environment : Handle {
  Environment() : Handle(SQL_HANDLE_ENV, nullptr) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ODBC passes numbers so.
    check(SQLSetEnvAttr(get(), SQL_ATTR_ODBC_VERSION, reinterpret_cast<void*>(SQL_OV_ODBC3), 0));
  }
};

struct Connection : Handle {
  Connection(const Environment& environment, std::string address)
      : Handle(SQL_HANDLE_DBC, environment.get()) {
    check(SQLDriverConnect(get(), nullptr, as_odbc(address), SQL_NTS, nullptr, 0, nullptr,
                           SQL_DRIVER_NOPROMPT));
  }
};

// A statement with one integer parameter and one integer column.
class Select : Handle {
 public:
  explicit Select(const Connection& connection) : Handle(SQL_HANDLE_STMT, connection.get()) {
    check(SQLBindParameter(get(), 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, &parameter_,
                           0, nullptr));
    check(SQLBindCol(get(), 1, SQL_C_SLONG, &column_, 0, nullptr));
  }

  void prepare(std::string sql) { check(SQLPrepare(get(), as_odbc(sql), SQL_NTS)); }
  int run_prepared(int parameter) {
    parameter_ = parameter;
    return answer(SQLExecute(get()));
  }
  int run_directly(std::string sql, int parameter) {
    parameter_ = parameter;
    return answer(SQLExecDirect(get(), as_odbc(sql), SQL_NTS));
  }

 private:
  int answer(SQLRETURN executed) {
    check(executed);
    check(SQLFetch(get()));
    check(SQLFreeStmt(get(), SQL_CLOSE));
    return column_;
  }

  SQLINTEGER parameter_ = 0;
  SQLINTEGER column_ = 0;
};

class BareOdbc final : public BareClient {
 public:
  explicit BareOdbc(const Database& database)
      : connection_(environment_, odbc_connection_string(database)), select_(connection_) {
    select_.prepare(select_stock_sql);
  }
  int select_stock(int id) override { return select_.run_prepared(id); }

 private:
  Environment environment_;
  Connection connection_;
  Select select_;
};

// unixODBC opens as many connections as it is asked for at once, whatever the row's size.
class UnixOdbcPool {
 public:
  explicit UnixOdbcPool(const Database& database)
      : address_(connection_string(database, "PostgreSQL Pooled")) {
    const int first_process = run("SELECT pg_backend_pid() + ?", 0);
    if (run("SELECT pg_backend_pid() + ?", 0) != first_process) {
      throw std::runtime_error("unixODBC's pooling is not on");
    }
  }

  void borrow() { const Connection connection(environment(), address_); }
  int select_stock(int id) { return run(select_stock_sql, id); }

 private:
  // Pooled connections outlive this object, and need their environment.
  static const Environment& environment() {
    static const auto* const shared = new Environment();
    return *shared;
  }

  int run(const char* sql, int parameter) {
    const Connection connection(environment(), address_);
    return Select(connection).run_directly(sql, parameter);
  }

  std::string address_;
};

}  // namespace

void set_up_odbc() {
  // Only a driver with a CPTimeout is pooled.
  std::ofstream(test::use_private_odbc_files() / "odbcinst.ini", std::ios::app)
      << "\n[ODBC]\nPooling=Yes\n\n[PostgreSQL Pooled]\nDriver=psqlodbcw.so\nCPTimeout=600\n";
}

std::string odbc_connection_string(const Database& database) {
  return connection_string(database, "PostgreSQL Unicode");
}

std::unique_ptr<BareClient> open_odbc(const Database& database) {
  return std::make_unique<BareOdbc>(database);
}

std::unique_ptr<Contender> open_unixodbc_pool(const Database& database, int /*size*/) {
  return std::make_unique<InProcess<UnixOdbcPool>>(database);
}

}  // namespace lumapool::bench
