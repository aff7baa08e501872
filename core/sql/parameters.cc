#include "core/sql/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/sql/temporal.h"

namespace lumapool::detail {
namespace {

// More than this is given back after a call, so that one batch does not swell an idle connection.
constexpr std::size_t most_values_kept = 64;

void empty(std::vector<Value>& values) {
  values.clear();
  if (values.capacity() > most_values_kept) values.shrink_to_fit();
}

std::optional<std::string> spelling(const Value& value) {
  const std::chrono::microseconds microseconds(value.integer);
  switch (value.type) {
    case LUMAPOOL_DATE:
      return format_date(std::chrono::sys_days(std::chrono::days(value.integer)));
    case LUMAPOOL_TIME:
      return format_time(microseconds);
    case LUMAPOOL_TIMESTAMP:
      return format_timestamp(Timestamp(microseconds));
    default:
      return std::to_string(static_cast<std::uint64_t>(value.integer));
  }
}

}  // namespace

void Parameters::assign(const Analysis& analysis, const Arguments& arguments, std::size_t rows) {
  clear();
  rows_ = rows;
  width_ = analysis.argument_count;
  if (!arguments.names.empty()) {
    order_by_name(analysis, arguments);
  } else if (arguments.values.size() == analysis.argument_count * rows) {
    arguments_.assign(arguments.values.begin(), arguments.values.end());
  } else {
    throw UsageError(fmt::format("the SQL has {} parameters, but {} values were given",
                                 analysis.argument_count, arguments.values.size() / rows));
  }
  for (Value& value : arguments_) {
    if (value.type >= LUMAPOOL_DECIMAL && value.data == nullptr) spell_out(value);
  }
}

void Parameters::order_by_name(const Analysis& analysis, const Arguments& arguments) {
  const std::vector<std::string>& wanted = analysis.argument_names;
  const auto bare = [](std::string_view name) {
    return name.substr(name.starts_with(':') ? 1 : 0);
  };
  for (const std::string_view given : arguments.names) {
    if (std::ranges::find(wanted, bare(given)) == wanted.end()) {
      throw UsageError(fmt::format("the SQL has no parameter :{}; its named ones are [{}]",
                                   bare(given), fmt::join(wanted, ", ")));
    }
  }
  for (const std::string& name : wanted) {
    const auto count = std::ranges::count(arguments.names, name, bare);
    if (count != 1) throw UsageError(fmt::format("{} values were given for :{}", count, name));
    const auto given = std::ranges::find(arguments.names, name, bare);
    arguments_.push_back(arguments.values[given - arguments.names.begin()]);
  }
}

void Parameters::spell_out(Value& value) {
  const std::optional<std::string> text = spelling(value);
  if (!text) throw ConversionError("a date parameter is outside the years 1 to 9999");
  value.data = store_.keep(*text).data();
  value.size = text->size();
}

void Parameters::detach() {
  for (Value& value : arguments_) value = store_.keep(value);
}

const Value* Parameters::for_statement(const AnalyzedStatement& statement) {
  if (std::ranges::equal(statement.arguments, std::views::iota(std::size_t{0}, width_))) {
    return arguments_.data();
  }
  placed_.clear();
  for (std::size_t row = 0; row < rows_; ++row) {
    for (const std::uint32_t argument : statement.arguments) {
      placed_.push_back(arguments_[(row * width_) + argument]);
    }
  }
  return placed_.data();
}

void Parameters::clear() {
  store_.clear();
  empty(arguments_);
  empty(placed_);
}

}  // namespace lumapool::detail
