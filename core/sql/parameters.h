// parameters.h: matches a call's arguments to a statement's placeholders.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/sql/buffers.h"
#include "core/sql/lexer/analysis.h"

namespace lumapool::detail {

// The values of one call, as the driver wants them.
class Parameters {
 public:
  // Takes a row of arguments for each run, which must outlive it. Throws UsageError for a wrong
  // count or name, and ConversionError for a date out of range, before anything has been sent.
  void assign(const Analysis& analysis, const Arguments& arguments, std::size_t rows = 1);
  // Copies them and their bytes, so that they outlive the call.
  void detach();
  // One value for each placeholder of each row, valid until the next call.
  const Value* for_statement(const AnalyzedStatement& statement) {
    const bool are_placed =
        statement.takes_arguments_in_order && statement.arguments.size() == width_;
    return are_placed ? arguments_.data() : place(statement);
  }
  void clear() {
    if (has_copies_) drop_copies();
  }

 private:
  void order_by_name(const Analysis& analysis, const Arguments& arguments);
  void spell_out();
  std::span<Value> own_arguments();
  const Value* place(const AnalyzedStatement& statement);
  void drop_copies();

  std::size_t rows_ = 0;
  std::size_t width_ = 0;
  std::span<const Value> arguments_;  // The caller's, unless one of them had to be changed.
  bool has_copies_ = false;
  std::vector<Value> owned_;
  std::vector<Value> placed_;
  std::array<char, 48> small_space_{};  // For a key or a timestamp.
  ByteStore store_{small_space_};
};

}  // namespace lumapool::detail
