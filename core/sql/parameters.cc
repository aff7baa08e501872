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

bool needs_spelling(const Value& value) {
  return value.type >= LUMAPOOL_DECIMAL && value.data == nullptr;
}

[[noreturn]] void throw_wrong_count(std::size_t wanted, std::size_t given) {
  throw UsageError(
      fmt::format("the SQL has {} parameter{}, but {} {} given. {}", wanted, wanted == 1 ? "" : "s",
                  given, given == 1 ? "value was" : "values were",
                  wanted < given ? "A parameter is ? or :name, outside quotes"
                                 : "Write ?? for a question mark that is no parameter"));
}

}  // namespace

void Parameters::assign(const Analysis& analysis, const Arguments& arguments, std::size_t rows) {
  clear();
  rows_ = rows;
  width_ = analysis.argument_count;
  arguments_ = arguments.values;
  if (!arguments.names.empty()) {
    order_by_name(analysis, arguments);
  } else if (arguments_.size() != width_ * rows) {
    throw_wrong_count(width_, arguments_.size() / rows);
  }
  if (std::ranges::any_of(arguments_, needs_spelling)) spell_out();
}

[[gnu::noinline]] void Parameters::order_by_name(const Analysis& analysis,
                                                 const Arguments& arguments) {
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
  has_copies_ = true;
  for (const std::string& name : wanted) {
    const auto count = std::ranges::count(arguments.names, name, bare);
    if (count != 1) throw UsageError(fmt::format("{} values were given for :{}", count, name));
    const auto given = std::ranges::find(arguments.names, name, bare);
    owned_.push_back(arguments.values[given - arguments.names.begin()]);
  }
  arguments_ = owned_;
}

[[gnu::noinline]] void Parameters::spell_out() {
  for (Value& value : own_arguments()) {
    if (!needs_spelling(value)) continue;
    const std::optional<std::string> text = spelling(value);
    if (!text) throw ConversionError("a date parameter is outside the years 1 to 9999");
    value.data = store_.keep(*text).data();
    value.size = text->size();
  }
}

void Parameters::detach() {
  for (Value& value : own_arguments()) value = store_.keep(value);
}

std::span<Value> Parameters::own_arguments() {
  has_copies_ = true;
  if (owned_.empty()) owned_.assign(arguments_.begin(), arguments_.end());
  arguments_ = owned_;
  return owned_;
}

const Value* Parameters::place(const AnalyzedStatement& statement) {
  has_copies_ = true;
  placed_.clear();
  for (std::size_t row = 0; row < rows_; ++row) {
    for (const std::uint32_t argument : statement.arguments) {
      placed_.push_back(arguments_[(row * width_) + argument]);
    }
  }
  return placed_.data();
}

void Parameters::drop_copies() {
  has_copies_ = false;
  store_.clear();
  empty(owned_);
  empty(placed_);
}

}  // namespace lumapool::detail
