// parameters.h: values, in the form and with the types in which they go to the server.
//
// A value is declared with its own type, so that no column's type can cut it short. An integer is
// int4 if it fits, as a literal is, since an int8 matches no function that takes an int4. Text and
// NULL are left for the server to type, so that they go into json, uuid, enum and date columns.
#pragma once

#include <libpq-fe.h>

#include <span>
#include <string>
#include <vector>

#include "lumapool/driver.h"

namespace lumapool::drivers::postgres {

// These numbers are fixed in every server's pg_type.
namespace oid {
constexpr Oid inferred = 0;
constexpr Oid boolean = 16;
constexpr Oid bytea = 17;
constexpr Oid int8 = 20;
constexpr Oid int2 = 21;
constexpr Oid int4 = 23;
constexpr Oid text = 25;
constexpr Oid float8 = 701;
constexpr Oid varchar = 1043;
constexpr Oid date = 1082;
constexpr Oid time = 1083;
constexpr Oid timestamptz = 1184;
constexpr Oid numeric = 1700;
}  // namespace oid

constexpr bool is_text(Oid type) { return type == oid::text || type == oid::varchar; }

// The type to declare for a value that is not NULL.
Oid type_for(const lumapool_value& value, const PGconn* handle);

// libpq's three arrays. They last until the next encode, and may point into the values.
class Parameters {
 public:
  // Throws Failure for a value that PostgreSQL cannot take.
  void encode(std::span<const lumapool_value> values, std::span<const Oid> types);

  [[nodiscard]] int count() const { return static_cast<int>(data_.size()); }
  [[nodiscard]] const char* const* data() const { return data_.data(); }
  [[nodiscard]] const int* sizes() const { return sizes_.data(); }
  [[nodiscard]] const int* formats() const { return formats_.data(); }

 private:
  void make_room(std::span<const lumapool_value> values, std::span<const Oid> types);
  void add(const char* data, std::size_t size, bool binary);
  void add_number(std::uint64_t bits, std::size_t size);
  void add_text(const lumapool_value& value, Oid type);

  std::size_t total_ = 0;
  std::vector<const char*> data_;
  std::vector<int> sizes_;
  std::vector<int> formats_;
  std::vector<char> bytes_;  // Never grows while data_ points into it.
};

}  // namespace lumapool::drivers::postgres
