// rows.h: a streamed result and its rows. Use them from one thread at a time, as their lease.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lumapool/detail/fields.h"
#include "lumapool/detail/read.h"

namespace lumapool {

namespace detail {

class Cursor;
struct Access;

LUMAPOOL_API void expect_columns(const RowView& row, std::size_t count);

template <typename T>
T read_record(const RowView& row) {
  if (row.names.size() != field_count<T>) expect_columns(row, field_count<T>);
  return [&]<std::size_t... Column>(std::index_sequence<Column...>) {
    return T{read<std::remove_cvref_t<std::tuple_element_t<Column, Fields<T>>>>({&row, Column})...};
  }(std::make_index_sequence<field_count<T>>());
}

}  // namespace detail

/// The row that a result stands on. Once the result has moved on, is gone, or its lease has ended,
/// reading throws UsageError. A std::string_view that was read from it ends at the same moment.
class LUMAPOOL_API Row {
 public:
  /// The column at a position, counted from 0. Throws ConversionError if T cannot hold its value,
  /// and UsageError if there is no such column.
  template <typename T>
  [[nodiscard]] T get(std::size_t column) const {
    return detail::read<T>(cell(column));
  }
  /// The column of that name; case matters only if two names differ in nothing else. Throws as
  /// above, and UsageError if several columns have the name.
  template <typename T>
  [[nodiscard]] T get(std::string_view name) const {
    return get<T>(find(name));
  }
  /// The whole row as a tuple or plain struct, by position. Throws ConversionError.
  template <typename T>
  [[nodiscard]] T as() const {
    return detail::read_record<T>(*cell(0).row);
  }

  /// Throws UsageError if there is no such column, as do type() and column_index().
  [[nodiscard]] bool is_null(std::size_t column) const {
    return cell(column).value().type == LUMAPOOL_NULL;
  }
  /// The type in which the driver delivered the value. Many deliver numbers and times as text.
  [[nodiscard]] lumapool_type type(std::size_t column) const { return cell(column).value().type; }
  /// The number of columns.
  [[nodiscard]] std::size_t size() const noexcept { return view_->names.size(); }
  /// The position of the column that get(name) reads.
  [[nodiscard]] std::size_t column_index(std::string_view name) const;

 private:
  friend class Rows;
  explicit Row(std::shared_ptr<detail::RowView> view) : view_(std::move(view)) {}

  [[nodiscard]] detail::Cell cell(std::size_t column) const {
    if (view_->serial != serial_ || column >= size()) refuse(column);
    return {view_.get(), column};
  }
  // Guesses that names are asked for in the order of the row before.
  [[nodiscard, gnu::always_inline]] std::size_t find(std::string_view name) const {
    detail::NamedColumn*& last = view_->last_named;
    if (last == nullptr || last->next == nullptr || !detail::same_text(last->next->name, name)) {
      return column_index(name);
    }
    last = last->next;
    return last->position;
  }
  [[noreturn]] void refuse(std::size_t column) const;

  std::shared_ptr<detail::RowView> view_;
  std::uint64_t serial_ = 0;
};

/// A result that is read once, row by row. Stepping throws what a statement throws, and UsageError
/// once the lease has ended. Dropping it early is fine, and never blocks.
class LUMAPOOL_API Rows {
 public:
  class Iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    const Row& operator*() const { return rows_->row_; }
    const Row* operator->() const { return &rows_->row_; }
    Iterator& operator++() {
      rows_->step();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !rows_->on_row_; }

   private:
    friend class Rows;
    explicit Iterator(Rows* rows) : rows_(rows) {}
    Rows* rows_;
  };

  Rows(Rows&& other) noexcept;
  Rows& operator=(Rows&& other) noexcept;
  ~Rows();

  /// Starts at the first row, or goes on at the row where an earlier loop stopped.
  Iterator begin();
  static std::default_sentinel_t end() noexcept { return {}; }

  /// Of the current result. Empty if the SQL gives no rows, as a plain UPDATE.
  [[nodiscard]] std::vector<std::string> column_names() const;
  /// What execute() would have returned.
  [[nodiscard]] std::int64_t rows_changed() const;
  /// Moves to the next result of a script or stored procedure; false if there is none. Throws as
  /// stepping does.
  bool next_result();

 private:
  friend struct detail::Access;
  explicit Rows(std::shared_ptr<detail::Cursor> cursor);
  [[nodiscard]] detail::Cursor& cursor() const;
  void step();

  Row row_;
  bool on_row_ = false;
};

}  // namespace lumapool
