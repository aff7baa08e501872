// driver_names.h: puts forwarding drivers under the stock drivers' names.
//
// A QSqlDatabase has a driverName() only if Qt has created its driver by that name, and
// applications branch on it. So each name in use gets a creator, which leaves the job to Qt's own
// plugin whenever it has nothing to offer.
#pragma once

#include <QSqlDatabase>
#include <QSqlDriver>
#include <memory>

namespace lumapool::qt {

// It may return null, and Qt then makes the driver.
using DriverFactory = QSqlDriver* (*)(const QString& name);

// From now on `factory` makes the drivers of this name.
void set_driver_factory(const QString& name, DriverFactory factory);

// An unlisted database that owns `driver`. It has the name of `stock`, unless the application has
// registered a driver of its own under that name.
QSqlDatabase database_with(std::unique_ptr<QSqlDriver> driver, const QString& name,
                           const QSqlDriver& stock);

}  // namespace lumapool::qt
