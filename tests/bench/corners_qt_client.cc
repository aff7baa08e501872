// corners_qt_client.cc: QSqlQuery as an AnyClient.
#include <QSqlDatabase>
#include <QSqlError>
#include <QSqlQuery>
#include <QSqlRecord>
#include <QUuid>
#include <QVariant>
#include <stdexcept>
#include <utility>

#include "tests/bench/corners_clients.h"

namespace lumapool::bench {
namespace {

void check(bool succeeded, const auto& source) {
  if (!succeeded) throw std::runtime_error(source.lastError().text().toStdString());
}

std::size_t run(QSqlQuery& query, Bytes kind, const std::string& parameter) {
  query.bindValue(0, kind == Bytes::text ? QVariant(QString::fromStdString(parameter))
                                         : QVariant(QByteArray::fromStdString(parameter)));
  check(query.exec(), query);
  const int columns = query.record().count();
  std::size_t total = 0;
  while (query.next()) {
    for (int column = 0; column < columns; ++column) {
      const QVariant cell = query.value(column);
      total += kind == Bytes::text ? cell.toString().size() : cell.toByteArray().size();
    }
  }
  return total;
}

class QtClient final : public AnyClient {
 public:
  explicit QtClient(const test::Target& route) {
    const QString name = QUuid::createUuid().toString();
    const test::Login login = route.login();
    if (route.has_server()) {
      database_ = QSqlDatabase::addDatabase(
          route.backend == test::Backend::postgres ? "QPSQL" : "QMYSQL", name);
      database_.setHostName("127.0.0.1");
      database_.setPort(route.shared_server().port());
      database_.setDatabaseName(test::Server::database);
    } else {
      database_ = QSqlDatabase::addDatabase("QSQLITE", name);
      database_.setDatabaseName(QString::fromStdString(login.url).section(':', 1));
    }
    check(database_.open(login.username.c_str(), login.password.c_str()), database_);
  }

  QtClient(const QtClient&) = delete;
  QtClient& operator=(const QtClient&) = delete;
  ~QtClient() override {
    const QString name = std::exchange(database_, QSqlDatabase()).connectionName();
    QSqlDatabase::removeDatabase(name);
  }

  BareStatement prepare(const std::string& sql, Bytes kind) override {
    const auto query = std::make_shared<QSqlQuery>(database_);
    query->setForwardOnly(true);
    check(query->prepare(QString::fromStdString(sql)), *query);
    return [query, kind](const std::string& parameter) { return run(*query, kind, parameter); };
  }

  void execute(const char* sql) override {
    QSqlQuery query(database_);
    check(query.exec(sql), query);
  }

 private:
  QSqlDatabase database_;
};

}  // namespace

std::unique_ptr<AnyClient> open_qt_client(const test::Target& route) {
  return std::make_unique<QtClient>(route);
}

}  // namespace lumapool::bench
