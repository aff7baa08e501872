// row_reader.h: turns the rows of libpq's results into values.
#pragma once

#include <libpq-fe.h>

#include <memory>
#include <vector>

#include "lumapool/driver.h"

namespace lumapool::drivers::postgres {

class RowReader {
 public:
  // Whether the described result has a blob, and only columns that read() knows in binary form.
  // As text, a blob is twice the size and must be decoded.
  static bool prefers_binary(const PGresult* description);

  // The column names point into `result`.
  void describe(const PGresult* result, lumapool_result& description);
  // The values last until the next call, and no longer than `result`.
  const lumapool_value* read(const PGresult* result, int row);
  void release_blobs() { blobs_.clear(); }

 private:
  void decode(Oid type, lumapool_value& cell);

  bool is_binary_ = false;
  std::vector<lumapool_text> names_;
  std::vector<Oid> types_;
  std::vector<lumapool_value> cells_;
  std::vector<std::unique_ptr<unsigned char, decltype(&PQfreemem)>> blobs_;
};

}  // namespace lumapool::drivers::postgres
