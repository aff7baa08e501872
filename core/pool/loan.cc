#include "core/pool/loan.h"

#include "core/sql/access.h"

namespace lumapool::detail {

// In no bag, and freed by the later of the Loan and its lease.
struct Loan::SharedEntry : Entry {
  std::atomic<int> owners{2};
};

Loan::Loan(Connection& connection) : entry_(new SharedEntry), lease_(Access::lease(entry_)) {
  entry_->connection = &connection;
  entry_->needs_care = true;
}

Loan::~Loan() {
  entry_->connection = nullptr;
  release(*entry_);
}

void Loan::release(Entry& entry) noexcept {
  auto* shared = static_cast<SharedEntry*>(&entry);
  if (--shared->owners == 0) delete shared;
}

Connection& connection_of(const Lease& lease) {
  Entry* entry = Access::entry(lease);
  if (entry == nullptr || entry->connection == nullptr) {
    throw UsageError("this lease is empty: it was released, moved from, or its callback has ended");
  }
  entry->needs_care = true;
  return *entry->connection;
}

}  // namespace lumapool::detail
