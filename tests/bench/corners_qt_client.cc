#include "tests/bench/corners_qt_client.h"

#include <QSqlError>
#include <QSqlQuery>
#include <QSqlRecord>
#include <QUuid>
#include <QVariant>
#include <stdexcept>
#include <utility>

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
  explicit QtClient(const QSqlDatabase& database) : database_(database) {}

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

ListedDatabase::ListedDatabase(const test::Target& route)
    : database_(QSqlDatabase::addDatabase(qt_driver_of(route), QUuid::createUuid().toString())) {
  if (qt_driver_of(route) == "QODBC") {
    database_.setDatabaseName(QString::fromStdString(odbc_address(route)));
  } else if (route.has_server()) {
    database_.setHostName("127.0.0.1");
    database_.setPort(route.shared_server().port());
    database_.setDatabaseName(test::Server::database);
    database_.setUserName(test::Server::username);
    database_.setPassword(test::Server::password);
  } else {
    database_.setDatabaseName(QString::fromStdString(route.login().url).section(':', 1));
  }
}

ListedDatabase::~ListedDatabase() {
  const QString name = std::exchange(database_, QSqlDatabase()).connectionName();
  QSqlDatabase::removeDatabase(name);
}

QSqlDatabase ListedDatabase::open() {
  if (!database_.open()) check(false, database_);
  return database_;
}

QString qt_driver_of(const test::Target& route) {
  const QString scheme = QString::fromStdString(route.login().url).section(':', 0, 0);
  return "Q" + scheme.section('+', 1).toUpper();
}

std::unique_ptr<AnyClient> client_on(const QSqlDatabase& database) {
  return std::make_unique<QtClient>(database);
}

}  // namespace lumapool::bench
