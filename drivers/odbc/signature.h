// signature.h: the types that a statement's parameters are prepared with.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "lumapool/driver.h"

namespace lumapool::drivers::odbc {

struct ParameterType {
  ParameterType() = default;
  explicit ParameterType(const lumapool_value& value)
      : type(value.type),
        is_long(type == LUMAPOOL_INTEGER && !std::in_range<std::int32_t>(value.integer)) {}

  [[nodiscard]] bool holds(ParameterType other) const {
    return other.type == LUMAPOOL_NULL || (other.type == type && (is_long || !other.is_long));
  }
  bool operator==(const ParameterType&) const = default;

  lumapool_type type = LUMAPOOL_NULL;
  bool is_long = false;  // An integer beyond 32 bits.
};

using Signature = std::vector<ParameterType>;

inline Signature signature_of(std::span<const lumapool_value> row) {
  return Signature(row.begin(), row.end());
}

// Whether a row has a value of another type than the signature's, which is not just a wider one.
inline bool conflicts(const Signature& signature, std::span<const lumapool_value> row) {
  return !std::ranges::equal(signature, row, [](ParameterType kept, const lumapool_value& value) {
    return kept.holds(ParameterType(value)) || ParameterType(value).holds(kept);
  });
}

// Makes the signature hold one or more rows of values, and says whether it had to change.
inline bool widen(Signature& signature, std::span<const lumapool_value> values) {
  bool changed = false;
  for (std::size_t index = 0; index < values.size(); ++index) {
    ParameterType& type = signature[index % signature.size()];
    if (type.holds(ParameterType(values[index]))) continue;
    type = ParameterType(values[index]);
    changed = true;
  }
  return changed;
}

}  // namespace lumapool::drivers::odbc
