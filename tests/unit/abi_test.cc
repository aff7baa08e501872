// abi_test.cc: driver ABI version 1, as compiled plugins rely on it. Lines here are only added.
#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

#include "lumapool/driver.h"

namespace {

using Numbers = std::vector<std::size_t>;

Numbers steps(std::size_t first, std::size_t count, std::size_t step) {
  Numbers numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = first + (i * step);
  return numbers;
}

#define AT(field) offsetof(Struct, field)

TEST(DriverAbi, KeepsItsFunctionTable) {
  using Struct = lumapool_driver;
  EXPECT_EQ(LUMAPOOL_DRIVER_ABI_VERSION, 1);
  EXPECT_EQ(AT(abi_version), 4);
  EXPECT_EQ((Numbers{AT(name),           AT(connect),           AT(disconnect),
                     AT(prepare),        AT(finalize),          AT(execute),
                     AT(fetch),          AT(close_result),      AT(begin),
                     AT(commit),         AT(rollback),          AT(next_result),
                     AT(execute_batch),  AT(transaction_state), AT(reset),
                     AT(cancel),         AT(native_handle),     AT(create_shared),
                     AT(destroy_shared), AT(inventory)}),
            steps(8, 20, 8));
}

TEST(DriverAbi, KeepsItsStructs) {
  {
    using Struct = lumapool_connect_request;
    EXPECT_EQ((Numbers{AT(url), AT(username), AT(password), AT(timeout_ms), AT(shared), AT(schema),
                       AT(isolation), AT(read_only)}),
              (Numbers{8, 16, 24, 32, 40, 48, 56, 60}));
  }
  {
    using Struct = lumapool_connection_info;
    EXPECT_EQ((Numbers{AT(syntax), AT(traits), AT(socket), AT(product), AT(validation_sql),
                       AT(is_replica_sql), AT(last_key_sql), AT(idle_limit_sql)}),
              (Numbers{4, 8, 12, 16, 24, 32, 40, 48}));
  }
  {
    using Struct = lumapool_statement_text;
    EXPECT_EQ((Numbers{AT(sql), AT(size), AT(placeholders), AT(placeholder_count), AT(kept)}),
              steps(8, 5, 8));
  }
  {
    using Struct = lumapool_value;
    EXPECT_EQ((Numbers{AT(integer), AT(data), AT(size), sizeof(Struct)}), steps(8, 4, 8));
  }
  {
    using Struct = lumapool_result;
    EXPECT_EQ((Numbers{AT(column_count), AT(column_names), AT(changed)}), steps(0, 3, 8));
  }
  using Struct = lumapool_error;
  EXPECT_EQ((Numbers{AT(vendor_code), AT(sqlstate), AT(message), sizeof(Struct)}),
            (Numbers{4, 8, 16, 2064}));
}

TEST(DriverAbi, KeepsItsNumbers) {
  EXPECT_EQ(
      (Numbers{LUMAPOOL_NULL, LUMAPOOL_BOOL, LUMAPOOL_INTEGER, LUMAPOOL_REAL, LUMAPOOL_TEXT,
               LUMAPOOL_BLOB, LUMAPOOL_DECIMAL, LUMAPOOL_DATE, LUMAPOOL_TIME, LUMAPOOL_TIMESTAMP}),
      steps(0, 10, 1));
  EXPECT_EQ((Numbers{LUMAPOOL_ERROR_STATEMENT, LUMAPOOL_ERROR_SYNTAX, LUMAPOOL_ERROR_CONSTRAINT,
                     LUMAPOOL_ERROR_CONFLICT, LUMAPOOL_ERROR_CANCELLED, LUMAPOOL_ERROR_READ_ONLY,
                     LUMAPOOL_ERROR_STALE, LUMAPOOL_ERROR_CONVERSION, LUMAPOOL_ERROR_USAGE,
                     LUMAPOOL_ERROR_CONNECTION, LUMAPOOL_ERROR_LOGIN, LUMAPOOL_ERROR_CONFIG}),
            steps(0, 12, 1));
  EXPECT_EQ((Numbers{LUMAPOOL_BACKSLASH_ESCAPES, LUMAPOOL_ERROR_ABORTS_TRANSACTION,
                     LUMAPOOL_DDL_COMMITS, LUMAPOOL_HAS_RETURNING, LUMAPOOL_RESET_DROPS_STATEMENTS,
                     LUMAPOOL_IN_PROCESS, LUMAPOOL_HANDLE_IS_WATCHED}),
            (Numbers{1, 2, 4, 8, 16, 32, 64}));
}

}  // namespace
