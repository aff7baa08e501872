// buffers.h: copies of values and results that outlive the memory they came from.
#pragma once

#include <memory_resource>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "lumapool/detail/bind.h"
#include "lumapool/detail/function_ref.h"

namespace lumapool::detail {

using ColumnNames = std::span<const lumapool_text>;

// Called for each result that has columns: first with no row, then with each row.
using ResultSink = FunctionRef<void(ColumnNames, const Value* row)>;

// Copies stay where they are until it is cleared or destroyed.
class ByteStore {
 public:
  ByteStore() = default;
  explicit ByteStore(std::span<char> first_block)
      : memory_(first_block.data(), first_block.size(), std::pmr::new_delete_resource()) {}

  std::string_view keep(std::string_view bytes);
  Value keep(Value value);
  void clear() {
    if (std::exchange(holds_bytes_, false)) memory_.release();
  }

 private:
  static constexpr std::size_t first_size = 256;  // The default is too large for malloc's cache.

  std::pmr::monotonic_buffer_resource memory_{first_size, std::pmr::new_delete_resource()};
  bool holds_bytes_ = false;
};

class OwnedArguments {
 public:
  OwnedArguments() = default;
  explicit OwnedArguments(const Arguments& arguments) { append(arguments); }

  void append(const Arguments& arguments);
  [[nodiscard]] Arguments view() const { return {values_, names_}; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  ByteStore store_;
  std::vector<Value> values_;
  std::vector<std::string_view> names_;
  std::size_t bytes_ = 0;
};

class ResultBuffer {
 public:
  struct Result {
    std::vector<lumapool_text> names;
    std::vector<Value> cells;  // Row after row.
  };

  // As a ResultSink.
  void add(ColumnNames names, const Value* row);
  void replay(ResultSink sink) const;
  [[nodiscard]] const std::vector<Result>& results() const { return results_; }

 private:
  ByteStore store_;
  std::vector<Result> results_;
};

}  // namespace lumapool::detail
