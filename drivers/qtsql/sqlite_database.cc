// sqlite_database.cc: tells a file from memory, and anchors the latter.
#include "drivers/qtsql/sqlite_database.h"

#include <QFileInfo>
#include <QUuid>

#include "drivers/qtsql/application.h"
#include "drivers/qtsql/client.h"

namespace lumapool::drivers::qtsql {
namespace {

// SQLite has many spellings for a database with no file, each private to its connection.
bool has_no_file(const Address& address) {
  const StockDriver probe(address.driver);
  if (!probe.open(address)) return false;  // The connect will say why.
  return Client(*probe, Backend::sqlite).run("PRAGMA database_list").at(2).empty();
}

}  // namespace

void SqliteDatabase::resolve(Address& address) {
  const std::scoped_lock lock(mutex_);
  if (name_.isEmpty()) {
    if (address.database != u":memory:" && !address.database.startsWith(u"file:")) {
      address.database = QFileInfo(address.database).absoluteFilePath();
    } else if (has_no_file(address)) {
      address.database =
          "file:/lumapool-" + QUuid::createUuid().toString(QUuid::Id128) + "?vfs=memdb";
      const StockDriver& anchor = anchor_.emplace(address.driver);
      const bool opened = anchor.open(address);
      detach(*anchor);
      if (!opened) {
        throw Failure(LUMAPOOL_ERROR_CONFIG,
                      "Qt's SQLite cannot share an in-memory database between connections: " +
                          anchor->lastError().databaseText().toStdString());
      }
    }
    name_ = address.database;
  }
  address.database = name_;
}

}  // namespace lumapool::drivers::qtsql
