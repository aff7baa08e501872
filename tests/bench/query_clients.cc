// query_clients.cc: libpq, MariaDB Connector/C and SQLite with no pool.
#include "tests/bench/query_clients.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>

#include <array>
#include <charconv>
#include <cstring>
#include <stdexcept>

namespace lumapool::bench {
namespace {

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};
template <typename T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

class Libpq final : public BareReader {
 public:
  explicit Libpq(const std::string& url) : connection_(PQconnectdb(url.c_str())) {
    checked(
        PQprepare(connection_.get(), "stock", "SELECT stock FROM item WHERE id = $1", 0, nullptr));
  }

  int select_stock(int id) override {
    const std::string text = std::to_string(id);
    const char* parameter = text.c_str();
    const Result result =
        checked(PQexecPrepared(connection_.get(), "stock", 1, &parameter, nullptr, nullptr, 0));
    return number<int>(cell(result, 0, 0));
  }

  Totals read_sales(bool buffered) override {
    Totals totals;
    PQsendQuery(connection_.get(), select_sales_sql);
    if (!buffered) PQsetSingleRowMode(connection_.get());
    while (PGresult* next = PQgetResult(connection_.get())) {
      const Result result = checked(next);
      for (int row = 0, rows = PQntuples(next); row < rows; ++row) {
        totals.add(number<std::int64_t>(cell(result, row, 0)), cell(result, row, 1),
                   number<double>(cell(result, row, 2)));
      }
    }
    return totals;
  }

 private:
  using Result = Owned<PGresult, PQclear>;

  Result checked(PGresult* made) {
    Result result(made);
    if (PQresultStatus(made) == PGRES_FATAL_ERROR) {
      throw std::runtime_error(PQerrorMessage(connection_.get()));
    }
    return result;
  }

  static std::string_view cell(const Result& result, int row, int column) {
    return {PQgetvalue(result.get(), row, column),
            static_cast<std::size_t>(PQgetlength(result.get(), row, column))};
  }

  template <typename T>
  static T number(std::string_view text) {
    T value = -1;
    std::from_chars(text.begin(), text.end(), value);
    return value;
  }

  Owned<PGconn, PQfinish> connection_;
};

class ConnectorC final : public BareReader {
 public:
  explicit ConnectorC(int port) : connection_(mysql_init(nullptr)) {
    using test::Server;
    check(mysql_real_connect(connection_.get(), "127.0.0.1", Server::username, Server::password,
                             Server::database, port, nullptr, 0) != nullptr);
    select_ = prepare(select_stock_sql);
    MYSQL_BIND parameter = bound(MYSQL_TYPE_LONG, id_);
    MYSQL_BIND column = bound(MYSQL_TYPE_LONG, stock_);
    check(mysql_stmt_bind_param(select_.get(), &parameter) == 0);
    check(mysql_stmt_bind_result(select_.get(), &column) == 0);
  }

  int select_stock(int id) override {
    id_ = id;
    check(mysql_stmt_execute(select_.get()) == 0 && mysql_stmt_fetch(select_.get()) == 0 &&
          mysql_stmt_fetch(select_.get()) == MYSQL_NO_DATA);
    return stock_;
  }

  Totals read_sales(bool buffered) override {
    const Statement select = prepare(select_sales_sql);
    std::int64_t id = 0;
    std::array<char, 64> name{};
    unsigned long length = 0;
    double price = 0;
    std::array columns{bound(MYSQL_TYPE_LONGLONG, id), bound(MYSQL_TYPE_STRING, name),
                       bound(MYSQL_TYPE_DOUBLE, price)};
    columns[1].length = &length;
    check(mysql_stmt_execute(select.get()) == 0 &&
          mysql_stmt_bind_result(select.get(), columns.data()) == 0 &&
          (!buffered || mysql_stmt_store_result(select.get()) == 0));
    Totals totals;
    while (mysql_stmt_fetch(select.get()) == 0) totals.add(id, {name.data(), length}, price);
    return totals;
  }

 private:
  using Statement = Owned<MYSQL_STMT, mysql_stmt_close>;

  template <typename T>
  static MYSQL_BIND bound(enum_field_types type, T& variable) {
    MYSQL_BIND bind{};
    bind.buffer_type = type;
    bind.buffer = &variable;
    bind.buffer_length = sizeof variable;
    return bind;
  }

  Statement prepare(const char* sql) {
    Statement statement(mysql_stmt_init(connection_.get()));
    check(mysql_stmt_prepare(statement.get(), sql, std::strlen(sql)) == 0);
    return statement;
  }

  void check(bool succeeded) {
    if (!succeeded) {
      throw std::runtime_error(std::string("Connector/C: ") + mysql_error(connection_.get()));
    }
  }

  Owned<MYSQL, mysql_close> connection_;
  Statement select_;
  int id_ = 0;
  int stock_ = 0;
};

class Sqlite final : public BareReader {
 public:
  explicit Sqlite(const std::string& file) {
    sqlite3* opened = nullptr;
    sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    select_ = prepare(select_stock_sql);
  }

  int select_stock(int id) override {
    sqlite3_bind_int(select_.get(), 1, id);
    int stock = -1;
    while (sqlite3_step(select_.get()) == SQLITE_ROW) stock = sqlite3_column_int(select_.get(), 0);
    sqlite3_reset(select_.get());
    return stock;
  }

  Totals read_sales(bool /*buffered*/) override {
    const Statement select = prepare(select_sales_sql);
    Totals totals;
    while (sqlite3_step(select.get()) == SQLITE_ROW) {
      const auto* name = reinterpret_cast<const char*>(sqlite3_column_text(select.get(), 1));
      const std::size_t length = sqlite3_column_bytes(select.get(), 1);
      totals.add(sqlite3_column_int64(select.get(), 0), {name, length},
                 sqlite3_column_double(select.get(), 2));
    }
    return totals;
  }

 private:
  using Statement = Owned<sqlite3_stmt, sqlite3_finalize>;

  Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) {
      throw std::runtime_error(sqlite3_errmsg(connection_.get()));
    }
    return Statement(statement);
  }

  Owned<sqlite3, sqlite3_close> connection_;
  Statement select_;
};

}  // namespace

std::unique_ptr<BareReader> open_libpq(const std::string& url) {
  return std::make_unique<Libpq>(url);
}

std::unique_ptr<BareReader> open_connector_c(int port) {
  return std::make_unique<ConnectorC>(port);
}

std::unique_ptr<BareReader> open_sqlite(const std::string& file) {
  return std::make_unique<Sqlite>(file);
}

}  // namespace lumapool::bench
