// sqlite_database.h: the sqlite3 object under SQLite's ODBC driver.
//
// That driver cannot disconnect once a raw handle's user has forgotten to free a query's handle,
// and would keep the file open for good.
#pragma once

#include <functional>

namespace lumapool::drivers::odbc {

// The database that `connect` opens on this thread. Null if the driver has an SQLite of its own.
void* sqlite_database_opened_by(const std::function<void()>& connect);

// Closes it with all its statements. The driver must never be called for it again.
void close_sqlite_database(void* database) noexcept;

}  // namespace lumapool::drivers::odbc
