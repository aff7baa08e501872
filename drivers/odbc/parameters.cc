// parameters.cc: chooses each parameter's ODBC types, and refuses a value that would be changed.
#include "drivers/odbc/parameters.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "drivers/common/buffers.h"
#include "drivers/odbc/utf16.h"

namespace lumapool::drivers::odbc {
namespace {

constexpr SQLULEN longest_short_value = 4000;  // SQL Server's and Oracle's limit.

struct Binding {
  SQLSMALLINT c_type;
  SQLSMALLINT sql_type;
  SQLULEN precision = 0;
  SQLSMALLINT scale = 0;
};

// Decimals and times go in their own spelling, as ODBC's structs and the drivers' handling of them
// lose digits. The three known backends convert from plain text themselves.
Binding binding_for(lumapool_type type, std::size_t longest, const Link& link) {
  if (type == LUMAPOOL_BOOL) return {SQL_C_BIT, SQL_BIT, 1};
  if (type == LUMAPOOL_INTEGER) return {SQL_C_SBIGINT, SQL_BIGINT, 19};
  if (type == LUMAPOOL_REAL) return {SQL_C_DOUBLE, SQL_DOUBLE, 15};
  const bool is_known = link.backend() != Backend::other;
  const bool is_long = !is_known && longest > longest_short_value;
  const SQLULEN size = std::max(longest, longest_short_value);
  if (type == LUMAPOOL_BLOB) {
    return is_long ? Binding{SQL_C_BINARY, SQL_LONGVARBINARY, size}
                   : Binding{SQL_C_BINARY, SQL_VARBINARY, size};
  }
  if (type == LUMAPOOL_TEXT && link.is_wide()) {
    return is_long ? Binding{SQL_C_WCHAR, SQL_WLONGVARCHAR, size}
                   : Binding{SQL_C_WCHAR, SQL_WVARCHAR, size};
  }
  if (is_known || type == LUMAPOOL_TEXT || type == LUMAPOOL_NULL) {
    return {SQL_C_CHAR, SQL_VARCHAR, size};
  }
  if (type == LUMAPOOL_DECIMAL) return {SQL_C_CHAR, SQL_DECIMAL, 38};
  if (type == LUMAPOOL_DATE) return {SQL_C_CHAR, SQL_TYPE_DATE, 10};
  if (type == LUMAPOOL_TIMESTAMP) return {SQL_C_CHAR, SQL_TYPE_TIMESTAMP, 26, 6};
  return {SQL_C_CHAR, SQL_VARCHAR, size};  // ODBC's TIME has no fraction.
}

void refuse_if_changed(const lumapool_value& value, std::size_t index, Backend backend) {
  const char* why = nullptr;
  if (value.type == LUMAPOOL_TEXT && backend == Backend::postgres &&
      std::memchr(value.data, 0, value.size) != nullptr) {
    why = " holds a NUL byte, which PostgreSQL's text cannot; pass a blob";
  } else if (value.type == LUMAPOOL_REAL && backend == Backend::sqlite && std::isnan(value.real)) {
    why = " is NaN, which SQLite would turn into NULL";
  } else if (value.type == LUMAPOOL_REAL && backend == Backend::mysql &&
             !std::isfinite(value.real)) {
    why = " is NaN or infinite, which MySQL cannot hold";
  }
  if (why != nullptr) {
    throw Failure(LUMAPOOL_ERROR_CONVERSION, "parameter " + std::to_string(index + 1) + why);
  }
}

// The value as its C type holds it, before any change of encoding.
std::string_view bytes_of(const lumapool_value& value) {
  if (value.type == LUMAPOOL_NULL) return "";
  if (value.type == LUMAPOOL_BOOL) return {value.integer != 0 ? "\1" : "", 1};
  if (value.type >= LUMAPOOL_TEXT) return {value.data, value.size};
  return {reinterpret_cast<const char*>(&value.integer), sizeof value.integer};
}

SQLSMALLINT scale_of(const lumapool_value& decimal) {
  const std::size_t point = bytes_of(decimal).find('.');
  return static_cast<SQLSMALLINT>(point == std::string_view::npos ? 0 : decimal.size - point - 1);
}

}  // namespace

void Parameters::bind(const Handle& handle, const Signature& signature,
                      std::span<const lumapool_value> values) {
  const std::size_t width = signature.size();
  arrays_.resize(width);
  // Last first, as drivers grow their tables of bindings by one at a time.
  for (std::size_t index = width; index-- > 0;) {
    std::size_t longest = 0;
    for (std::size_t at = index; at < values.size(); at += width) {
      refuse_if_changed(values[at], index, handle.link().backend());
      longest = std::max(longest, bytes_of(values[at]).size());
    }
    Binding binding = binding_for(signature[index].type, longest, handle.link());
    const bool is_wide = binding.c_type == SQL_C_WCHAR;
    const std::size_t stride = std::max(is_wide ? 2 * longest : longest, std::size_t{2});

    Array& array = arrays_[index];
    array.sizes.resize(values.size() / width);
    const bool in_place = array.sizes.size() == 1 && !is_wide;
    if (!in_place) array.bytes.resize(array.sizes.size() * stride);
    for (std::size_t row = 0; row < array.sizes.size(); ++row) {
      const lumapool_value& value = values[(row * width) + index];
      const std::string wide = is_wide ? to_utf16(bytes_of(value)) : "";
      const std::string_view bytes = is_wide ? wide : bytes_of(value);
      array.sizes[row] = value.type == LUMAPOOL_NULL ? SQL_NULL_DATA : std::ssize(bytes);
      const std::size_t step = binding.c_type == SQL_C_BIT ? 1 : stride;
      if (!in_place) bytes.copy(&array.bytes[row * step], bytes.size());
      if (binding.sql_type == SQL_DECIMAL) binding.scale = std::max(binding.scale, scale_of(value));
    }
    char* data = in_place ? const_cast<char*>(bytes_of(values[index]).data()) : array.bytes.data();
    handle.check(SQLBindParameter(handle.get(), index + 1, SQL_PARAM_INPUT, binding.c_type,
                                  binding.sql_type, binding.precision, binding.scale, data,
                                  static_cast<SQLLEN>(stride), array.sizes.data()));
  }
}

void Parameters::release_large_buffers() {
  for (Array& array : arrays_) release_if_large(array.bytes);
}

}  // namespace lumapool::drivers::odbc
