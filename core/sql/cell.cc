// cell.cc: the conversions of a cell that are not a plain copy. None changes a value silently.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "core/sql/numbers.h"
#include "core/sql/temporal.h"
#include "lumapool/errors.h"
#include "lumapool/verbs.h"

namespace lumapool::detail {
namespace {

std::string_view bytes_of(const Value& value) { return {value.data, value.size}; }

// The cell's text, or a number's. The digits of a whole double are exact, however many there are.
std::string number_text(const Cell& cell) {
  const Value& value = cell.value();
  if (value.type == LUMAPOOL_BLOB) cell.fail("holds a blob, not a number");
  if (value.type == LUMAPOOL_BOOL) return std::to_string(value.integer);
  if (value.type == LUMAPOOL_REAL && value.real == std::trunc(value.real)) {
    return fmt::format("{:.0f}", value.real);
  }
  return cell.to_string();
}

template <typename T>
T whole_number(const Cell& cell) {
  if (cell.value().type == LUMAPOOL_TEXT) {
    if (const std::optional<T> plain = parse_number<T>(bytes_of(cell.value()))) return *plain;
  }
  const std::optional<std::string> decimal = plain_decimal(number_text(cell));
  if (!decimal) cell.fail("does not hold a finite number");
  const std::string_view digits = without_trailing_zeros(*decimal);
  if (digits.find('.') != std::string_view::npos)
    cell.fail("would lose its fraction as an integer");
  const std::optional<T> number = parse_number<T>(digits);
  if (!number) cell.fail("is out of range for the integer type asked for");
  return *number;
}

double exact_double(const Cell& cell, std::int64_t integer) {
  const auto real = static_cast<double>(integer);
  if (real >= 0x1p63 || static_cast<std::int64_t>(real) != integer) {
    cell.fail("holds an integer that a double cannot hold exactly");
  }
  return real;
}

}  // namespace

void Cell::fail(std::string_view problem) const {
  const lumapool_text name = row->names[column];
  if (value().type == LUMAPOOL_NULL) problem = "is NULL; read it as a std::optional";
  throw ConversionError(fmt::format("column {} (\"{}\") {}", column,
                                    std::string_view(name.data, name.size), problem));
}

bool Cell::to_bool() const {
  if (value().type == LUMAPOOL_BOOL) return value().integer != 0;
  const std::string text = to_string();
  using namespace std::string_view_literals;
  // A single byte is how MySQL sends BIT(1).
  if (text == "1" || text == "t" || text == "true" || text == "\1"sv) return true;
  if (text == "0" || text == "f" || text == "false" || text == "\0"sv) return false;
  fail("holds neither true nor false");
}

std::int64_t Cell::to_signed() const { return whole_number<std::int64_t>(*this); }

std::uint64_t Cell::to_unsigned() const { return whole_number<std::uint64_t>(*this); }

double Cell::to_double() const {
  if (value().type == LUMAPOOL_REAL) return value().real;
  if (value().type == LUMAPOOL_INTEGER || value().type == LUMAPOOL_BOOL) {
    return exact_double(*this, value().integer);
  }
  if (value().type != LUMAPOOL_TEXT) fail("holds a blob, not a number");
  const std::string_view text = bytes_of(value());
  const std::optional<double> real = parse_number<double>(text);
  if (!real) fail("does not hold a number in the range of a double");
  if (std::abs(*real) < 0x1p53) return *real;
  const std::optional<std::int64_t> integer = parse_number<std::int64_t>(text);
  return integer ? exact_double(*this, *integer) : *real;
}

float Cell::to_float() const {
  const double real = to_double();
  const auto single = static_cast<float>(real);
  if (std::isinf(single) != std::isinf(real) || (single == 0) != (real == 0)) {
    fail("is out of range for a float");
  }
  return single;
}

Decimal Cell::to_decimal() const {
  const std::optional<std::string> decimal = plain_decimal(number_text(*this));
  if (!decimal) fail("does not hold a finite number");
  return Decimal(*decimal);
}

std::string Cell::to_string() const {
  switch (value().type) {
    case LUMAPOOL_BOOL:
      return value().integer != 0 ? "true" : "false";
    case LUMAPOOL_INTEGER:
      return std::to_string(value().integer);
    case LUMAPOOL_REAL:
      return fmt::to_string(value().real);
    default:
      return std::string(to_bytes());
  }
}

std::string_view Cell::to_bytes() const {
  if (value().type < LUMAPOOL_TEXT) fail("holds a number, not text or a blob");
  return bytes_of(value());
}

TimeOfDay Cell::to_time() const {
  if (const std::optional<TimeOfDay> time = parse_time(to_bytes())) return *time;
  fail("does not hold a time such as 13:45:00, to the microsecond");
}

Timestamp Cell::to_timestamp() const {
  if (const std::optional<Timestamp> time = parse_timestamp(to_bytes())) return *time;
  fail("does not hold a date or timestamp such as 2024-02-29 13:45:00, to the microsecond");
}

void expect_columns(const RowView& row, std::size_t count) {
  if (row.names.size() == count) return;
  throw ConversionError(fmt::format("the result has {} columns, but the type asked for takes {}",
                                    row.names.size(), count));
}

void wrong_row_count(std::size_t rows, std::string_view expected) {
  throw ConversionError(fmt::format("the result has {} rows, but {} was expected", rows, expected));
}

}  // namespace lumapool::detail
