// loan.h: lends a connection to a callback, which cannot return it or keep it.
#pragma once

#include "core/bag/entry.h"
#include "lumapool/lease.h"

namespace lumapool::detail {

class Loan {
 public:
  explicit Loan(Connection& connection);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  // From here on the lease is empty to its verbs, wherever the callback has moved it.
  ~Loan();

  Lease& lease() { return lease_; }

  static bool is_loan(const Entry& entry) { return entry.member == nullptr; }
  static void release(Entry& entry) noexcept;

 private:
  struct SharedEntry;
  Entry* entry_;
  Lease lease_;
};

// Throws UsageError if the lease is empty.
Connection& connection_of(const Lease& lease);

}  // namespace lumapool::detail
