// saved_rows.cc: copies the rows that a result has in memory.
#include "qt/saved_rows.h"

#include <algorithm>
#include <utility>

namespace lumapool::qt {
namespace {

// A longer result that has been read to its end is seldom read again, and costly to copy.
constexpr int most_rows_saved_again = 1000;

}  // namespace

// QPSQL would ask the server for the names of tables, unless the result is forward-only.
QSqlRecord columns_without_waiting(const Result& result) {
  const bool forward_only = std::exchange(state_of(result).forwardOnly, true);
  QSqlRecord columns = result(&Member::record);
  state_of(result).forwardOnly = forward_only;
  return columns;
}

SavedRows::SavedRows(const Result& result, Reading reading, const QSqlRecord& columns,
                     const std::function<QVariant(int)>& cell)
    : columns_(columns.isEmpty() ? columns_without_waiting(result) : columns),
      size_(result(&Member::size)),
      rows_affected_(result(&Member::numRowsAffected)) {
  const ResultState& state = state_of(result);
  if (!state.isSel) return;
  // A driver that cannot tell the size has the rows that were read, or else the first.
  const int in_memory = size_ >= 0 ? size_ : std::max(reading.furthest, 0) + 1;
  whole_ = size_ >= 0 || reading.reached_end;
  if (state.idx == QSql::AfterLastRow && (state.forwardOnly || in_memory > most_rows_saved_again)) {
    first_ = end_ = in_memory;
    return;
  }
  first_ = end_ = state.forwardOnly ? std::max(state.idx, 0) : 0;
  for (; end_ < in_memory; ++end_) {
    if (state.idx != end_ && !result(end_ == 0 ? &Member::fetchFirst : &Member::fetchNext)) {
      whole_ = true;
      return;
    }
    for (int column = 0; column < columns_.count(); ++column) cells_.push_back(cell(column));
  }
}

QVariant SavedRows::cell(int row, int column) const {
  if (!has(row) || column < 0 || column >= columns_.count()) return {};
  return cells_[static_cast<std::size_t>(row - first_) * columns_.count() + column];
}

}  // namespace lumapool::qt
