// read.h: turns a row's cell into a C++ value, or throws a ConversionError that names the column.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "lumapool/detail/kinds.h"
#include "lumapool/detail/short_text.h"

namespace lumapool::detail {

// A loop asks every row for the same names in the same order.
struct NamedColumn {
  std::string_view name;
  std::size_t position = 0;
  NamedColumn* next = nullptr;  // The one that was asked for after it.
};

// The row that a result stands on. Compiled programs look into it, so it grows only at its end.
struct RowView {
  const Value* cells = nullptr;
  std::span<const lumapool_text> names{};
  std::uint64_t serial = 0;  // Changes whenever the cells stop being valid.

  // These spare a Row's reader the call into the library, which sets them up at the first one.
  NamedColumn* last_named = nullptr;
  mutable ShortText* short_copies = nullptr;  // One for each column.
};

struct LUMAPOOL_API Cell {
  const RowView* row;
  std::size_t column;

  [[nodiscard]] const Value& value() const { return row->cells[column]; }

  [[nodiscard]] bool to_bool() const;
  [[nodiscard]] std::int64_t to_signed() const;
  [[nodiscard]] std::uint64_t to_unsigned() const;
  [[nodiscard]] double to_double() const;
  [[nodiscard]] float to_float() const;
  [[nodiscard]] Decimal to_decimal() const;
  [[nodiscard]] std::string to_string() const;
  [[nodiscard]] std::string_view to_bytes() const;
  // Only of a Row. It lasts as long as the row, even if the driver's buffer does not.
  [[nodiscard]] std::string_view to_view() const;
  [[nodiscard]] TimeOfDay to_time() const;
  [[nodiscard]] Timestamp to_timestamp() const;
  [[noreturn]] void fail(std::string_view problem) const;
};

template <typename T, typename Wide>
T narrow(Cell cell, Wide number) {
  if (!std::in_range<T>(number)) cell.fail("is out of range for the integer type asked for");
  return static_cast<T>(number);
}

template <typename To>
To exact_duration(Cell cell, std::chrono::microseconds duration) {
  if (const auto exact = exact_cast<To>(duration)) return *exact;
  cell.fail("would lose a fraction, or overflow, in the std::chrono type asked for");
}

// A copy, as another statement may have the driver reuse its buffer while the row lasts.
[[gnu::always_inline]] inline std::string_view read_view(Cell cell) {
  const Value& value = cell.value();
  ShortText* copies = cell.row->short_copies;
  if (value.type < LUMAPOOL_TEXT || value.size > longest_short_text || copies == nullptr) {
    return Cell(cell).to_view();  // Of a copy, so that the cell itself can stay in registers.
  }
  return copy_text({value.data, value.size}, copies[cell.column].data());
}

template <typename T>
T read(Cell cell) {
  const Value& value = cell.value();
  if constexpr (Optional<T>) {
    if (value.type == LUMAPOOL_NULL) return std::nullopt;
    return read<typename T::value_type>(cell);
  } else if constexpr (std::same_as<T, bool>) {
    return cell.to_bool();
  } else if constexpr (Integer<T>) {
    if (value.type == LUMAPOOL_INTEGER) return narrow<T>(cell, value.integer);
    return std::is_signed_v<T> ? narrow<T>(cell, cell.to_signed())
                               : narrow<T>(cell, cell.to_unsigned());
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(read<NumberUnder<T>>(cell));
  } else if constexpr (std::same_as<T, double>) {
    return value.type == LUMAPOOL_REAL ? value.real : cell.to_double();
  } else if constexpr (std::same_as<T, float>) {
    return cell.to_float();
  } else if constexpr (std::same_as<T, std::string>) {
    return value.type == LUMAPOOL_TEXT ? std::string(value.data, value.size) : cell.to_string();
  } else if constexpr (std::same_as<T, std::string_view>) {
    return read_view(cell);
  } else if constexpr (Bytes<T> && is_instance<T, std::vector>) {
    const std::string_view bytes = cell.to_bytes();
    const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
    return T(first, first + bytes.size());
  } else if constexpr (std::same_as<T, Decimal>) {
    return cell.to_decimal();
  } else if constexpr (std::same_as<T, Date>) {
    return read<std::chrono::sys_days>(cell);
  } else if constexpr (CalendarPoint<T>) {
    return T(exact_duration<typename T::duration>(cell, cell.to_timestamp().time_since_epoch()));
  } else if constexpr (ClockTime<T>) {
    return T(read<typename T::precision>(cell));
  } else {
    static_assert(ChronoDuration<T>, "lumapool cannot read this type; see lumapool/values.h");
    return exact_duration<T>(cell, cell.to_time());
  }
}

}  // namespace lumapool::detail
