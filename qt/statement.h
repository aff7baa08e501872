// statement.h: a result of the stock driver, and what decides whether it may be used again.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "drivers/qtsql/link.h"
#include "qt/result_state.h"

namespace lumapool::qt {

using drivers::Backend;
using drivers::qtsql::Link;
using drivers::qtsql::Visit;

// A call for later, which stays valid wherever `result` is moved.
template <typename Pointer, typename... Args>
auto call_on(const Result& result, Pointer member, Args... args) {
  return std::bind_front(member, state_of(result).q_ptr, std::move(args)...);
}

// What a prepare leaves in a result's state.
struct Parse {
  Parse() = default;
  explicit Parse(const ResultState& state);
  void restore(ResultState& state) const;

  QString sql;
  QString executed_sql;
  ResultState::IndexMap indexes;
  ResultState::QHolderVector holders;
  qsizetype named_values = 0;
  bool is_select = false;
};

struct Statement {
  [[nodiscard]] bool is_prepared() const { return !sql.isNull(); }
  // Whether the values would reach the server as they would through a new prepare.
  [[nodiscard]] bool takes(const QVariantList& values) const;

  Result result;
  QString sql;                      // As the application gave it, once it is prepared.
  bool has_forward_cursor = false;  // As the query asked when it gave the driver its SQL.
  bool may_have_more_results = false;
  QVariantList copied_values{};  // Of raw data. SQLite reads them until its last row.

  bool keepable = false;  // Then the rest is set.
  bool reused = false;    // It was prepared before the application asked for it.
  Parse parse;
  std::uint64_t schema_version = 0;
  QString name;                           // On a PostgreSQL server,
  std::vector<unsigned> parameter_types;  // which has fixed these.
  qsizetype value_count = -1;             // At its last run.
};

}  // namespace lumapool::qt
