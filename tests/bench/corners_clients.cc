// corners_clients.cc: SQLite, libpq, Connector/C and ODBC as an AnyClient.
#include "tests/bench/corners_clients.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sql.h>
#include <sqlext.h>
#include <sqlite3.h>

#include <array>
#include <stdexcept>
#include <vector>

namespace lumapool::bench {
namespace {

// A bound column has room for any word, and a lone one for the largest value that a corner reads.
std::size_t room_for_each(std::size_t columns, const std::string& sql) {
  return columns == 1 && sql.find("FROM") == std::string::npos ? 2'000'000 : 64;
}

class Sqlite final : public AnyClient {
 public:
  explicit Sqlite(void* handle) : connection_(static_cast<sqlite3*>(handle)) {}

  BareStatement prepare(const std::string& sql, Bytes kind) override {
    sqlite3_stmt* made = nullptr;
    check(sqlite3_prepare_v2(connection_, sql.c_str(), -1, &made, nullptr));
    const std::shared_ptr<sqlite3_stmt> owner(made, sqlite3_finalize);
    return [this, owner, made, kind](const std::string& parameter) {
      const auto size = static_cast<int>(parameter.size());
      check(kind == Bytes::text ? sqlite3_bind_text(made, 1, parameter.data(), size, nullptr)
                                : sqlite3_bind_blob(made, 1, parameter.data(), size, nullptr));
      const int columns = sqlite3_column_count(made);
      std::size_t total = 0;
      while (sqlite3_step(made) == SQLITE_ROW) {
        for (int column = 0; column < columns; ++column) {
          const auto* data = static_cast<const char*>(sqlite3_column_blob(made, column));
          const std::size_t length = sqlite3_column_bytes(made, column);
          // SQLite would hand a parameter back untouched, so a lone cell is copied out.
          total += columns == 1 ? std::string(data, length).size() : length;
        }
      }
      check(sqlite3_reset(made));
      return total;
    };
  }

  void execute(const char* sql) override {
    check(sqlite3_exec(connection_, sql, nullptr, nullptr, nullptr));
  }

 private:
  void check(int code) {
    if (code != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(connection_));
  }

  sqlite3* connection_;
};

class Libpq final : public AnyClient {
 public:
  explicit Libpq(void* handle) : connection_(static_cast<PGconn*>(handle)) {}

  BareStatement prepare(const std::string& sql, Bytes kind) override {
    const std::string name = "bare" + std::to_string(++prepared_);
    read(PQprepare(connection_, name.c_str(), numbered(sql).c_str(), 0, nullptr));
    return [this, name, format = kind == Bytes::blob ? 1 : 0](const std::string& parameter) {
      const char* data = parameter.c_str();
      const auto size = static_cast<int>(parameter.size());
      return read(PQexecPrepared(connection_, name.c_str(), 1, &data, &size, &format, format));
    };
  }

  std::size_t run_once(const std::string& sql, const std::string& parameter) override {
    const char* data = parameter.c_str();
    return read(
        PQexecParams(connection_, numbered(sql).c_str(), 1, nullptr, &data, nullptr, nullptr, 0));
  }

  void execute(const char* sql) override { read(PQexec(connection_, sql)); }

 private:
  static std::string numbered(std::string sql) { return sql.replace(sql.find('?'), 1, "$1"); }

  std::size_t read(PGresult* result) {
    const std::unique_ptr<PGresult, void (*)(PGresult*)> owner(result, PQclear);
    if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
      throw std::runtime_error(PQerrorMessage(connection_));
    }
    std::size_t total = 0;
    const int columns = PQnfields(result);
    for (int row = 0, rows = PQntuples(result); row < rows; ++row) {
      for (int column = 0; column < columns; ++column) total += PQgetlength(result, row, column);
    }
    return total;
  }

  PGconn* connection_;
  int prepared_ = 0;
};

class ConnectorC final : public AnyClient {
 public:
  explicit ConnectorC(void* handle) : connection_(static_cast<MYSQL*>(handle)) {}

  BareStatement prepare(const std::string& sql, Bytes kind) override {
    MYSQL_STMT* made = mysql_stmt_init(connection_);
    const std::shared_ptr<MYSQL_STMT> owner(made, mysql_stmt_close);
    check(mysql_stmt_prepare(made, sql.data(), sql.size()) == 0);
    const auto type = kind == Bytes::text ? MYSQL_TYPE_STRING : MYSQL_TYPE_LONG_BLOB;
    std::vector<MYSQL_BIND> columns(mysql_stmt_field_count(made));
    const std::size_t room = room_for_each(columns.size(), sql);
    const auto cells = std::make_shared<std::string>(columns.size() * room, ' ');
    const auto lengths = std::make_shared<std::vector<unsigned long>>(columns.size());
    for (std::size_t index = 0; MYSQL_BIND & column : columns) {
      column.buffer_type = type;
      column.buffer = &(*cells)[index * room];
      column.buffer_length = room;
      column.length = &(*lengths)[index++];
    }
    check(columns.empty() || mysql_stmt_bind_result(made, columns.data()) == 0);
    return [this, owner, made, type, cells, lengths](const std::string& parameter) {
      MYSQL_BIND bind{};
      bind.buffer_type = type;
      bind.buffer = const_cast<char*>(parameter.data());
      bind.buffer_length = parameter.size();
      check(mysql_stmt_bind_param(made, &bind) == 0 && mysql_stmt_execute(made) == 0);
      std::size_t total = 0;
      while (!lengths->empty() && mysql_stmt_fetch(made) == 0) {
        for (const unsigned long length : *lengths) total += length;
      }
      return total;
    };
  }

  void execute(const char* sql) override { check(mysql_query(connection_, sql) == 0); }

 private:
  void check(bool succeeded) {
    if (!succeeded) {
      throw std::runtime_error(std::string("Connector/C: ") + mysql_error(connection_));
    }
  }

  MYSQL* connection_;
};

class Odbc final : public AnyClient {
 public:
  explicit Odbc(void* handle) : connection_(handle) {}

  BareStatement prepare(const std::string& sql, Bytes kind) override {
    const std::shared_ptr<void> statement = allocate();
    check(statement.get(), SQLPrepare(statement.get(), as_odbc(sql.c_str()), SQL_NTS));
    const SQLSMALLINT type = kind == Bytes::text ? SQL_C_CHAR : SQL_C_BINARY;
    const SQLSMALLINT sql_type = kind == Bytes::text ? SQL_VARCHAR : SQL_VARBINARY;
    return [=, cells = std::string(),
            lengths = std::vector<SQLLEN>()](const std::string& parameter) mutable {
      auto size = static_cast<SQLLEN>(parameter.size());
      check(statement.get(), SQLBindParameter(statement.get(), 1, SQL_PARAM_INPUT, type, sql_type,
                                              size, 0, as_odbc(parameter.data()), size, &size));
      check(statement.get(), SQLExecute(statement.get()));
      if (lengths.empty()) bind_columns(statement.get(), sql, type, cells, lengths);
      std::size_t total = 0;
      while (!lengths.empty() && SQL_SUCCEEDED(SQLFetch(statement.get()))) {
        for (const SQLLEN length : lengths) total += length;
      }
      check(statement.get(), SQLFreeStmt(statement.get(), SQL_CLOSE));
      return total;
    };
  }

  void execute(const char* sql) override {
    const std::shared_ptr<void> statement = allocate();
    check(statement.get(), SQLExecDirect(statement.get(), as_odbc(sql), SQL_NTS));
  }

 private:
  static SQLCHAR* as_odbc(const char* text) {
    return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text));
  }

  static void check(SQLHSTMT statement, SQLRETURN status) {
    if (status != SQL_ERROR) return;
    std::array<char, 512> message{};
    SQLGetDiagRec(SQL_HANDLE_STMT, statement, 1, nullptr, nullptr, as_odbc(message.data()),
                  message.size(), nullptr);
    throw std::runtime_error(std::string("ODBC: ") + message.data());
  }

  static void bind_columns(SQLHSTMT statement, const std::string& sql, SQLSMALLINT type,
                           std::string& cells, std::vector<SQLLEN>& lengths) {
    SQLSMALLINT count = 0;
    check(statement, SQLNumResultCols(statement, &count));
    lengths.resize(count);
    const std::size_t room = room_for_each(lengths.size(), sql);
    cells.resize(lengths.size() * room);
    for (std::size_t index = 0; index < lengths.size(); ++index) {
      check(statement, SQLBindCol(statement, index + 1, type, &cells[index * room],
                                  static_cast<SQLLEN>(room), &lengths[index]));
    }
  }

  std::shared_ptr<void> allocate() {
    SQLHSTMT made = nullptr;
    check(made, SQLAllocHandle(SQL_HANDLE_STMT, connection_, &made));
    return {made, [](SQLHSTMT statement) { SQLFreeHandle(SQL_HANDLE_STMT, statement); }};
  }

  SQLHDBC connection_;
};

}  // namespace

std::unique_ptr<AnyClient> client_on(std::string_view plugin, void* handle) {
  if (plugin == "sqlite") return std::make_unique<Sqlite>(handle);
  if (plugin == "postgres") return std::make_unique<Libpq>(handle);
  if (plugin == "mariadb") return std::make_unique<ConnectorC>(handle);
  return std::make_unique<Odbc>(handle);
}

}  // namespace lumapool::bench
