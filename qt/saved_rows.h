// saved_rows.h: the rows of a result that stay readable after its connection has gone back, as
// they do after the stock driver's close().
#pragma once

#include <QSqlRecord>
#include <QVariant>
#include <functional>
#include <vector>

#include "qt/statement.h"

namespace lumapool::qt {

// The result's record(), perhaps without the names of its tables.
QSqlRecord columns_without_waiting(const Result& result);

class SavedRows {
 public:
  struct Reading {
    int furthest = -1;  // The last row that the application has reached.
    bool reached_end = false;
  };

  // Copies what the client library already has, and never waits for the server. `cell` reads a
  // column of the result's current row. `columns` may be empty if nobody has asked for them.
  SavedRows(const Result& result, Reading reading, const QSqlRecord& columns,
            const std::function<QVariant(int)>& cell);

  [[nodiscard]] bool has(int row) const { return first_ <= row && row < end_; }
  // Whether the result had such a row, or may have had, and it was not saved.
  [[nodiscard]] bool lacks(int row) const {
    return row >= 0 && !has(row) && (row < first_ || !whole_);
  }
  [[nodiscard]] int last() const { return end_ - 1; }
  [[nodiscard]] QVariant cell(int row, int column) const;

  [[nodiscard]] const QSqlRecord& columns() const { return columns_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rows_affected() const { return rows_affected_; }

 private:
  QSqlRecord columns_;
  int size_;
  int rows_affected_;
  int first_ = 0;
  int end_ = 0;
  bool whole_ = false;  // No row comes after end_.
  std::vector<QVariant> cells_;
};

}  // namespace lumapool::qt
