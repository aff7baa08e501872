// parameters.cc: chooses each parameter's type and encodes its value.
#include "drivers/postgres/parameters.h"

#include <bit>
#include <string_view>
#include <utility>

#include "drivers/common/buffers.h"
#include "drivers/common/failure.h"

namespace lumapool::drivers::postgres {
namespace {

// All parameters go in one message, and the server hangs up on one of 1 GB.
constexpr std::size_t largest_total = (std::size_t{1} << 30) - 1024;
constexpr std::size_t size_and_format = 6;
constexpr std::size_t largest_kept_buffer = std::size_t{1} << 16;

[[noreturn]] void refuse(std::size_t index, const char* why) {
  throw Failure(LUMAPOOL_ERROR_CONVERSION, "parameter " + std::to_string(index + 1) + why);
}

bool session_is_in_utc(const PGconn* handle) {
  const char* zone = PQparameterStatus(handle, "TimeZone");
  return zone != nullptr && std::string_view(zone) == "UTC";
}

bool is_spelled_out(lumapool_type type) {
  return type == LUMAPOOL_TEXT || type >= LUMAPOOL_DECIMAL;
}

// Text is its own binary form, which needs no copy that ends in a NUL.
bool needs_copy(const lumapool_value& value, Oid type) {
  return is_spelled_out(value.type) && !(value.type == LUMAPOOL_TEXT && is_text(type));
}

}  // namespace

Oid type_for(const lumapool_value& value, const PGconn* handle) {
  switch (value.type) {
    case LUMAPOOL_BOOL:
      return oid::boolean;
    case LUMAPOOL_INTEGER:
      return std::in_range<std::int32_t>(value.integer) ? oid::int4 : oid::int8;
    case LUMAPOOL_REAL:
      return oid::float8;
    case LUMAPOOL_BLOB:
      return oid::bytea;
    case LUMAPOOL_DECIMAL:
      return oid::numeric;
    case LUMAPOOL_DATE:
      return oid::date;
    case LUMAPOOL_TIME:
      return oid::time;
    case LUMAPOOL_TIMESTAMP:
      // In a zone that the user has chosen, a cast to a column without one would shift the value.
      return session_is_in_utc(handle) ? oid::timestamptz : oid::inferred;
    default:
      return oid::inferred;
  }
}

void Parameters::encode(std::span<const lumapool_value> values, std::span<const Oid> types) {
  make_room(values, types);
  for (const lumapool_value& value : values) {
    if (is_spelled_out(value.type)) {
      add_text(value, types[data_.size()]);
    } else if (value.type == LUMAPOOL_NULL) {
      add(nullptr, 0, false);
    } else if (value.type == LUMAPOOL_BLOB) {
      add(value.data, value.size, true);
    } else if (value.type == LUMAPOOL_REAL) {
      add_number(std::bit_cast<std::uint64_t>(value.real), sizeof(double));
    } else if (value.type == LUMAPOOL_BOOL) {
      add_number(value.integer, 1);
    } else {
      add_number(value.integer, types[data_.size()] == oid::int4 ? 4 : 8);
    }
  }
}

void Parameters::make_room(std::span<const lumapool_value> values, std::span<const Oid> types) {
  total_ = 0;
  data_.clear();
  sizes_.clear();
  formats_.clear();
  bytes_.clear();
  release_if_large(bytes_, largest_kept_buffer);
  std::size_t room = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    room += sizeof(std::uint64_t) + (needs_copy(values[i], types[i]) ? values[i].size : 0);
  }
  bytes_.reserve(room);
}

void Parameters::add(const char* data, std::size_t size, bool binary) {
  total_ += size + size_and_format;
  if (total_ > largest_total)
    refuse(data_.size(), " takes the statement past PostgreSQL's limit of 1 GB");
  data_.push_back(data);
  sizes_.push_back(static_cast<int>(size));
  formats_.push_back(binary ? 1 : 0);
}

void Parameters::add_number(std::uint64_t bits, std::size_t size) {
  add(bytes_.data() + bytes_.size(), size, true);
  while (size-- > 0) bytes_.push_back(static_cast<char>(bits >> (8 * size)));
}

void Parameters::add_text(const lumapool_value& value, Oid type) {
  const std::string_view text(value.data, value.size);
  if (text.find('\0') != std::string_view::npos) {
    refuse(data_.size(), " holds a NUL byte, which PostgreSQL's text cannot; pass a blob");
  }
  if (!needs_copy(value, type)) return add(value.data, value.size, true);
  add(bytes_.data() + bytes_.size(), text.size(), false);
  bytes_.insert(bytes_.end(), text.begin(), text.end());
  if (value.type == LUMAPOOL_TIMESTAMP) bytes_.insert(bytes_.end(), {'+', '0', '0'});
  bytes_.push_back('\0');
}

}  // namespace lumapool::drivers::postgres
