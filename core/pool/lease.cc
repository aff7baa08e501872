// lease.cc: Lease, over its entry's connection.
#include "lumapool/lease.h"

#include "core/pool/engine.h"
#include "core/pool/loan.h"
#include "core/sql/access.h"
#include "core/sql/atomic_work.h"

namespace lumapool {

using detail::connection_of;
using detail::Scope;

void detail::give_back(Entry* entry) noexcept { Engine::give_back(*entry); }

std::int64_t Lease::run(const detail::Call& call) {
  return connection_of(*this).run(call, Scope::lease);
}

std::int64_t Lease::run_batch(Sql sql, detail::BatchSource source) {
  return detail::run_batch(connection_of(*this), Scope::lease, sql.text, source);
}

Rows Lease::open(const detail::Call& call, bool rows_own_lease) {
  std::shared_ptr<detail::Cursor> cursor = connection_of(*this).open(call, Scope::lease);
  if (rows_own_lease) cursor->own(std::move(*this));
  return detail::Access::rows(std::move(cursor));
}

void* Lease::native_handle(std::string_view plugin, HandleUse use) {
  return connection_of(*this).native_handle(plugin, use == HandleUse::may_change_state);
}

void Lease::discard() noexcept {
  if (entry_ == nullptr) return;
  if (!detail::Loan::is_loan(*entry_)) {
    entry_->member->engine->discard(*entry_);
  } else if (entry_->connection != nullptr && !entry_->connection->is_inherited()) {
    entry_->connection->link().cut();
  }
  release();
}

}  // namespace lumapool
