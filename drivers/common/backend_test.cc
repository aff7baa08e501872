// backend_test.cc: the errors and products that no test server can be made to show.
#include "drivers/common/backend.h"

#include <gtest/gtest.h>

namespace lumapool::drivers {
namespace {

TEST(Classify, FindsALostConnectionUnderAGenericSqlstate) {
  for (const int code : {1927, 2006, 2013, 4031}) {
    EXPECT_EQ(classify(Backend::mysql, "HY000", code, ""), LUMAPOOL_ERROR_CONNECTION) << code;
  }
  for (const char* state : {"08006", "08S01", "57P01", "57P05", "25P03"}) {
    EXPECT_EQ(classify(Backend::postgres, state, 0, ""), LUMAPOOL_ERROR_CONNECTION) << state;
  }
  EXPECT_EQ(classify(Backend::postgres, "", 0, "server closed the connection unexpectedly"),
            LUMAPOOL_ERROR_CONNECTION);
  EXPECT_EQ(classify(Backend::other, "08S01", 0, ""), LUMAPOOL_ERROR_CONNECTION);
}

TEST(Classify, FindsALoginFailureUnderAConnectionSqlstate) {
  EXPECT_EQ(classify(Backend::postgres, "08001", 101,
                     "connection to server failed: FATAL:  password authentication failed"),
            LUMAPOOL_ERROR_LOGIN);
  EXPECT_EQ(classify(Backend::mysql, "", 1045, ""), LUMAPOOL_ERROR_LOGIN);
}

TEST(Classify, IgnoresValuesThatAMessageQuotes) {
  EXPECT_EQ(classify(Backend::postgres, "23505", 0, "Key (note)=(server closed the connection)"),
            LUMAPOOL_ERROR_CONSTRAINT);
}

TEST(Classify, TellsApartWhatSharesACode) {
  EXPECT_EQ(classify(Backend::postgres, "0A000", 0, "cached plan must not change result type"),
            LUMAPOOL_ERROR_STALE);
  EXPECT_EQ(classify(Backend::postgres, "0A000", 0, "not implemented"), LUMAPOOL_ERROR_STATEMENT);
  EXPECT_EQ(classify(Backend::mysql, "23000", 1052, "ambiguous"), LUMAPOOL_ERROR_SYNTAX);
  EXPECT_EQ(classify(Backend::mysql, "HY000", 1290, "--read-only"), LUMAPOOL_ERROR_READ_ONLY);
  EXPECT_EQ(classify(Backend::mysql, "HY000", 1290, "--secure-file-priv"),
            LUMAPOOL_ERROR_STATEMENT);
}

TEST(Classify, ReadsSqlitesExtendedCodes) {
  EXPECT_EQ(classify(Backend::sqlite, "", 2067, ""), LUMAPOOL_ERROR_CONSTRAINT);
  EXPECT_EQ(classify(Backend::sqlite, "", 517, ""), LUMAPOOL_ERROR_CONFLICT);
}

TEST(Products, GetAValidationQueryThatTheyAccept) {
  EXPECT_STREQ(validation_sql("Oracle"), "SELECT 1 FROM DUAL");
  EXPECT_STREQ(validation_sql("DB2/LINUXX8664"), "SELECT 1 FROM SYSIBM.SYSDUMMY1");
  EXPECT_STREQ(validation_sql("Microsoft SQL Server"), "SELECT 1");
  EXPECT_EQ(backend_named("Microsoft SQL Server"), Backend::other);
  EXPECT_EQ(backend_named("MySQL"), Backend::mysql);
}

}  // namespace
}  // namespace lumapool::drivers
