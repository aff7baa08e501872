// postgres_zone.h: keeps instants right through psqlODBC, which ignores offsets.
//
// That is harmless in UTC, where the pool puts each session, but not in a zone of the user's
// choice.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drivers/odbc/handle.h"

namespace lumapool::drivers::odbc {

class PostgresZone {
 public:
  explicit PostgresZone(Link& link) : link_(link) {}

  // The session's zone may have been set.
  void forget() noexcept;
  void transaction_ended() noexcept;

  // Outside UTC, timestamps become text with an offset, valid until the next call.
  std::span<const lumapool_value> with_offsets(std::span<const lumapool_value> values);
  // Throws a Failure if the result has a timestamptz column, outside UTC.
  void refuse_shifted_columns(const Handle& handle, const lumapool_result& result);

 private:
  bool is_utc();

  Link& link_;
  std::optional<bool> is_utc_ = true;
  bool may_be_local_ = false;  // To the open transaction.
  std::vector<lumapool_value> values_;
  std::deque<std::string> texts_;
};

}  // namespace lumapool::drivers::odbc
