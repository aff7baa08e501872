// cursor.h: the state behind Rows. It reads from the driver while it can, and else from memory.
#pragma once

#include <array>
#include <exception>
#include <optional>
#include <string_view>
#include <vector>

#include "core/platform/clock.h"
#include "core/sql/buffers.h"
#include "core/sql/column_index.h"
#include "lumapool/lease.h"

namespace lumapool::detail {

class Connection;

class Cursor : public RowView {
 public:
  explicit Cursor(Connection& connection) : connection_(&connection) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { close(); }

  // For the connection.

  ResultBuffer& buffer() { return buffer_; }
  // If it `streams`, the buffer holds the column names and the driver the rows.
  void start(bool streams, Duration budget);
  // Makes way for another statement. A failure is kept for the step that would have met it.
  void read_into_memory() noexcept;
  void orphan() noexcept;

  // For Rows.

  void own(Lease lease) { lease_ = std::move(lease); }
  // False at the end of the current result.
  bool step();
  bool next_result();
  std::optional<std::size_t> find_column(std::string_view name);
  void close() noexcept;
  [[nodiscard]] bool is_orphaned() const { return connection_ == nullptr; }
  void check_lease() const;
  // Valid until the next step, even if another statement has the driver reuse its buffer.
  std::string_view keep_for_row(std::string_view bytes) const;

  std::int64_t rows_changed = 0;

 private:
  bool step_in_memory();
  void show_result();

  Connection* connection_;
  Lease lease_;
  bool streams_ = false;
  Duration budget_{};
  mutable std::array<char, 512> view_space_;  // So that most rows allocate nothing.
  mutable ByteStore views_{view_space_};
  mutable std::vector<ShortText> short_copies_;

  ColumnIndex by_name_;
  ResultBuffer buffer_;
  std::size_t result_ = 0;
  std::size_t next_cell_ = 0;
  std::exception_ptr failure_;  // Comes after all that is in the buffer.
};

}  // namespace lumapool::detail
