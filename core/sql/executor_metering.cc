// executor_metering.cc: what the Executor tells its meter, of its own SQL and of a raw handle's.
#include "core/sql/executor.h"
#include "lumapool/errors.h"

namespace lumapool::detail {

void Executor::start_meter(CachedSql& sql) {
  if (!meter_.is_on()) return;
  if (sql.may_keep) meter_.count_cache(sql.handle != nullptr);
  meter_.start(meter_.figures_of(sql.text, cache_.dialect(), sql.figures));
}

std::shared_ptr<Figures> Executor::figures_of(std::string_view sql) {
  try {
    return meter_.figures_of(sql, cache_.dialect(), cache_.find_foreign(sql).figures);
  } catch (const UsageError&) {
    std::shared_ptr<Figures> uncached;  // Text that the lexer refuses still has a fingerprint.
    return meter_.figures_of(sql, cache_.dialect(), uncached);
  }
}

void Executor::note_success(const AnalyzedStatement& statement) {
  if (!meter_.is_on()) {
    footprint_.succeeded(statement);
    return;
  }
  // A transaction may also end without a word: at MySQL's DDL, or SQLite's outermost RELEASE.
  const bool rolls_back = statement.transaction == TransactionEffect::ends && !statement.commits;
  const bool keeps_work = !rolls_back && !footprint_.is_doomed();
  footprint_.succeeded(statement);
  const bool is_open = footprint_.in_transaction();
  if (statement.commits || !is_open) meter_.end_transaction(keeps_work);
  if (is_open) meter_.begin_transaction();
}

}  // namespace lumapool::detail
