#include "core/sql/cursor.h"

#include "core/sql/connection.h"

namespace lumapool::detail {

void Cursor::start(bool streams, Duration budget) {
  streams_ = streams;
  budget_ = budget;
  show_result();
}

void Cursor::show_result() {
  const auto& results = buffer_.results();
  names = result_ < results.size() ? ColumnNames(results[result_].names) : ColumnNames();
  by_name_.clear();
  last_named = nullptr;
  short_copies = nullptr;
  next_cell_ = 0;
}

bool Cursor::step() {
  check_lease();
  ++serial;
  cells = nullptr;
  views_.clear();
  if (!streams_) return step_in_memory();
  try {
    cells = connection_->fetch(budget_);
    if (cells != nullptr) return true;
    read_into_memory();
  } catch (...) {
    streams_ = false;
    failure_ = std::current_exception();
  }
  return step_in_memory();
}

bool Cursor::step_in_memory() {
  const auto& results = buffer_.results();
  if (result_ < results.size() && next_cell_ < results[result_].cells.size()) {
    cells = &results[result_].cells[next_cell_];
    next_cell_ += names.size();
    return true;
  }
  if (failure_ && result_ + 1 >= results.size()) std::rethrow_exception(failure_);
  return false;
}

void Cursor::read_into_memory() noexcept {
  if (!std::exchange(streams_, false)) return;
  const auto keep = [&](ColumnNames columns, const Value* row) { buffer_.add(columns, row); };
  const bool on_row = cells != nullptr;
  try {
    if (on_row) keep(names, cells);
    connection_->read_rest(budget_, keep);
  } catch (...) {
    failure_ = std::current_exception();
  }
  show_result();
  if (on_row) {
    cells = buffer_.results().front().cells.data();
    next_cell_ = names.size();
  }
}

bool Cursor::next_result() {
  while (step()) {
  }
  if (result_ + 1 >= buffer_.results().size()) return false;
  ++result_;
  show_result();
  return true;
}

// Row::find makes the same guess inline, but column_index() and older programs come straight here.
std::optional<std::size_t> Cursor::find_column(std::string_view name) {
  NamedColumn* column = last_named != nullptr ? last_named->next : nullptr;
  if (column == nullptr || column->name != name) column = by_name_.find(names, name);
  if (column == nullptr) return std::nullopt;
  if (last_named != nullptr) last_named->next = column;
  last_named = column;
  return column->position;
}

std::string_view Cursor::keep_for_row(std::string_view bytes) const {
  // Only another result can have another width, and by then no view of this one is valid.
  if (short_copies == nullptr) {
    short_copies_.resize(names.size());
    short_copies = short_copies_.data();
  }
  return streams_ ? views_.keep(bytes) : bytes;
}

std::string_view Cell::to_view() const {
  return static_cast<const Cursor*>(row)->keep_for_row(to_bytes());
}

void Cursor::check_lease() const {
  if (is_orphaned()) throw UsageError("this result is closed: its lease or its Rows have ended");
}

void Cursor::orphan() noexcept {
  connection_ = nullptr;
  ++serial;
}

void Cursor::close() noexcept {
  if (connection_ != nullptr) connection_->forget(*this);
  orphan();
  lease_.release();
}

}  // namespace lumapool::detail
