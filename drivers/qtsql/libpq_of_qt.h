// libpq_of_qt.h: lets this plugin call libpq without linking it, so that a program that uses only
// QSQLITE never loads it, and one that uses QPSQL has just the copy that Qt was built with.
#pragma once

#include <QSqlDriver>

namespace lumapool::drivers::qtsql {

// From now on, libpq's functions are those of this QPSQL driver. Throws Failure if one is missing.
void use_libpq_of(const QSqlDriver& driver);

}  // namespace lumapool::drivers::qtsql
