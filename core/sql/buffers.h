// buffers.h: copies of values and results that outlive the memory they came from.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "lumapool/detail/bind.h"
#include "lumapool/detail/function_ref.h"
#include "lumapool/detail/short_text.h"

namespace lumapool::detail {

using ColumnNames = std::span<const lumapool_text>;

// Called for each result that has columns: first with no row, then with each row.
using ResultSink = FunctionRef<void(ColumnNames, const Value* row)>;

// Copies stay where they are until it is cleared or destroyed.
class ByteStore {
 public:
  ByteStore() = default;
  explicit ByteStore(std::span<char> first_block) : first_block_(first_block), free_(first_block) {}
  ByteStore(const ByteStore&) = delete;
  ByteStore& operator=(const ByteStore&) = delete;

  std::string_view keep(std::string_view bytes) {
    if (bytes.empty()) return "";
    if (bytes.size() > free_.size()) grow(bytes.size());
    char* copy = std::exchange(free_, free_.subspan(bytes.size())).data();
    return copy_text(bytes, copy);
  }
  Value keep(Value value);
  void clear() {
    blocks_.clear();
    free_ = first_block_;
  }

 private:
  void grow(std::size_t needed);

  std::span<char> first_block_;
  std::span<char> free_;
  std::vector<std::unique_ptr<char[]>> blocks_;  // NOLINT(*-avoid-c-arrays): never zeroed.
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
  std::array<char, 128> name_space_;  // Enough for most results that stream.
  ByteStore store_{name_space_};
  std::vector<Result> results_;
};

}  // namespace lumapool::detail
