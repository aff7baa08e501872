// atomic_work.h: runs work on a connection so that all of it is kept, or none.
#pragma once

#include <cstdint>

#include "core/sql/connection.h"
#include "lumapool/transaction.h"

namespace lumapool::detail {

// Commits if `work` returns, and rolls back if it throws.
void in_transaction(Connection& connection, const TransactionOptions& options,
                    FunctionRef<void()> work);

// Inside a transaction: undoes `work` alone if it throws.
void in_savepoint(Connection& connection, FunctionRef<void()> work);

std::int64_t run_batch(Connection& connection, Scope scope, std::string_view sql,
                       BatchSource source);

}  // namespace lumapool::detail
