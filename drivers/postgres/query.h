// query.h: sends one SQL text, always in one round trip, and keeps it prepared where that is safe.
//
// The server fixes a prepared statement's parameter types for good. So there is one statement for
// each combination of types, and text is never bound to one that would parse it as another type:
// the column may have changed since from date to timestamp.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "drivers/postgres/connection.h"

namespace lumapool::drivers::postgres {

class Query {
 public:
  using Values = std::span<const lumapool_value>;

  Query(Connection& connection, const lumapool_statement_text& text);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() { retire_variants(); }

  [[nodiscard]] const std::string& sql() const { return sql_; }
  // Returns the first result, which has one row at most if `streamed`. The rest is on the wire.
  Result start(Values values, bool streamed);
  // Adds a run to the open pipeline, and returns how many commands that took.
  int add_to_batch(Values values, bool is_first);

 private:
  struct Variant {
    PreparedNames::Id id;
    std::string name;
    std::vector<Oid> declared;
    std::vector<Oid> actual;  // With what the server inferred.
    bool has_binary_rows = false;
  };

  void choose_types(Values values);
  [[nodiscard]] const Variant* variant_for(Values values) const;
  Result run_unprepared(Values values, bool streamed);
  Result run_prepared(const Variant& variant, Values values, bool streamed);
  Result prepare_and_run(Values values, bool streamed);
  void read_deallocations();
  void send_prepare(const char* name);
  void send_execute(const char* name, bool binary_rows = false);
  Result first_result(bool streamed);
  void retire_variants();

  Connection* connection_;
  std::string sql_;
  bool kept_;
  std::vector<Oid> untyped_as_;  // What to declare for text or NULL.
  std::vector<Oid> types_;       // Of the run being sent.
  std::vector<Variant> variants_;
};

}  // namespace lumapool::drivers::postgres
