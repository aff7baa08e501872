// verbs.h: the ways to run SQL, shared by Lease and Pool.
#pragma once

#include <cstdint>
#include <optional>
#include <ranges>
#include <source_location>
#include <string_view>
#include <vector>

#include "lumapool/detail/bind.h"
#include "lumapool/detail/function_ref.h"
#include "lumapool/rows.h"

namespace lumapool {

/// SQL text and the place in the program that runs it. It refers to the text, and is built
/// implicitly. Parameters are `?` or `:name`; `??` is a question mark that is not one.
struct Sql {
  template <detail::Text T>
  Sql(const T& sql,  // NOLINT(google-explicit-constructor)
      std::source_location caller = std::source_location::current())
      : text(sql), where(caller) {}

  std::string_view text;
  std::source_location where;
};

namespace detail {

struct Call {
  Sql sql;
  Arguments arguments{};
  FunctionRef<void(const RowView&)> on_row{};
  std::size_t columns = 0;        // How many on_row expects.
  std::string_view key_column{};  // If set, the one row is the key that the INSERT generated.
};

using RowOfValues = FunctionRef<void(std::span<const Value>)>;
using BatchSource = FunctionRef<void(RowOfValues)>;

[[noreturn]] LUMAPOOL_API void wrong_row_count(std::size_t rows, std::string_view expected);

/// Every verb throws SqlError or a child if the statement fails, ConnectionError if the connection
/// is lost, TimeoutError at `statement_timeout`, ConversionError for a value or a shape that does
/// not fit, and UsageError for wrong parameters. On a Pool they also throw what acquire() throws.
/// They run on the calling thread: on a Pool from any number at once, on a Lease from one.
template <typename Runner>
class Verbs {
 public:
  /// Runs a statement, or a script of them, and returns the number of rows changed.
  template <typename... Args>
  std::int64_t execute(Sql sql, const Args&... args) {
    return runner().run({sql, ArgumentList<Args...>(args...).view()});
  }

  /// Every row, each as a scalar, a tuple or a plain struct.
  template <typename T, typename... Args>
  std::vector<T> query_all(Sql sql, const Args&... args) {
    std::vector<T> all;
    each<T>({sql, ArgumentList<Args...>(args...).view()},
            [&](const RowView& row) { all.push_back(read_record<T>(row)); });
    return all;
  }

  /// The only row, or nothing if there is none. A NULL needs a std::optional T.
  template <typename T, typename... Args>
  std::optional<T> query_optional(Sql sql, const Args&... args) {
    return only_row<T>({sql, ArgumentList<Args...>(args...).view()}, "at most one");
  }

  /// The only row. No row is an error, as are several.
  template <typename T, typename... Args>
  T query_value(Sql sql, const Args&... args) {
    return required_row<T>({sql, ArgumentList<Args...>(args...).view()});
  }

  /// Runs an INSERT of one row and returns the value generated for `key_column`. It adds the
  /// RETURNING clause itself. If the SQL inserts no row, or several, it has run all the same.
  template <typename Key = std::int64_t, typename... Args>
  Key insert(Sql sql, std::string_view key_column, const Args&... args) {
    return required_row<Key>({sql, ArgumentList<Args...>(args...).view(), {}, 0, key_column});
  }

  /// Runs one statement for each scalar, tuple or struct in `rows`: for all of them or, if one
  /// fails, for none. Fields fill the parameters by position, also named ones. Returns the number
  /// of rows changed.
  template <std::ranges::input_range Range>
  std::int64_t execute_batch(Sql sql, Range&& rows) {
    return runner().run_batch(sql, [&](RowOfValues add) {
      for (const auto& row : rows) {
        std::apply([&](const auto&... field) { add(std::array{to_value(field)...}); }, fields(row));
      }
    });
  }

 private:
  friend Runner;
  Verbs() = default;
  Runner& runner() { return static_cast<Runner&>(*this); }

  template <typename T, typename OnRow>
  void each(Call call, const OnRow& on_row) {
    static_assert(!has_view<T>, "a std::string_view would outlive its row; use std::string");
    call.on_row = on_row;
    call.columns = field_count<T>;
    runner().run(call);
  }

  template <typename T>
  std::optional<T> only_row(const Call& call, std::string_view expected) {
    std::optional<T> first;
    std::size_t rows = 0;
    each<T>(call, [&](const RowView& row) {
      if (++rows == 1) first.emplace(read_record<T>(row));
    });
    if (rows > 1) wrong_row_count(rows, expected);
    return first;
  }

  template <typename T>
  T required_row(const Call& call) {
    std::optional<T> row = only_row<T>(call, "exactly one");
    if (!row) wrong_row_count(0, "exactly one");
    return std::move(*row);
  }
};

}  // namespace detail
}  // namespace lumapool
