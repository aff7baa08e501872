// fields.h: sees a scalar, a tuple or a plain struct as a tuple of references to its fields.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "lumapool/detail/kinds.h"

namespace lumapool::detail {

struct AnyField {
  template <typename T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <typename T, typename... Fields>
consteval std::size_t count_fields() {
  if constexpr (requires { T{Fields{}..., AnyField{}}; }) {
    return count_fields<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

// C++20 reaches a struct's members only through a structured binding of the right length.
#define LUMAPOOL_FIELDS(length, ...) \
  if constexpr (count == (length)) { \
    auto& [__VA_ARGS__] = record;    \
    return std::tie(__VA_ARGS__);    \
  }

template <typename T>
auto struct_fields(T& record) {
  constexpr std::size_t count = count_fields<std::remove_const_t<T>>();
  static_assert(count >= 1 && count <= 24, "a struct needs 1 to 24 fields; use a tuple for more");
  LUMAPOOL_FIELDS(1, a)
  LUMAPOOL_FIELDS(2, a, b)
  LUMAPOOL_FIELDS(3, a, b, c)
  LUMAPOOL_FIELDS(4, a, b, c, d)
  LUMAPOOL_FIELDS(5, a, b, c, d, e)
  LUMAPOOL_FIELDS(6, a, b, c, d, e, f)
  LUMAPOOL_FIELDS(7, a, b, c, d, e, f, g)
  LUMAPOOL_FIELDS(8, a, b, c, d, e, f, g, h)
  LUMAPOOL_FIELDS(9, a, b, c, d, e, f, g, h, i)
  LUMAPOOL_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  LUMAPOOL_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  LUMAPOOL_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  LUMAPOOL_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  LUMAPOOL_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  LUMAPOOL_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  LUMAPOOL_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  LUMAPOOL_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  LUMAPOOL_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  LUMAPOOL_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  LUMAPOOL_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  LUMAPOOL_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  LUMAPOOL_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  LUMAPOOL_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  LUMAPOOL_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
}

#undef LUMAPOOL_FIELDS

template <typename T>
auto fields(T& record) {
  using Plain = std::remove_const_t<T>;
  if constexpr (Scalar<Plain>) {
    return std::tie(record);
  } else if constexpr (requires { std::tuple_size<Plain>::value; }) {
    return std::apply([](auto&... field) { return std::tie(field...); }, record);
  } else {
    static_assert(std::is_aggregate_v<Plain>, "a row maps to a scalar, a tuple or a plain struct");
    return struct_fields(record);
  }
}

template <typename T>
using Fields = decltype(fields(std::declval<T&>()));

template <typename T>
inline constexpr std::size_t field_count = std::tuple_size_v<Fields<T>>;

// Whether T would point into a row that is about to go.
template <typename T>
inline constexpr bool has_view = []<typename... Field>(std::tuple<Field&...>*) {
  return (OneOf<Field, std::string_view, std::optional<std::string_view>> || ...);
}(static_cast<Fields<T>*>(nullptr));

}  // namespace lumapool::detail
