#include "core/statistics/meter.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

namespace lumapool::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

std::string_view in_words(lumapool_error_kind kind) {
  switch (kind) {
    case LUMAPOOL_ERROR_SYNTAX:
      return "bad syntax or an unknown name";
    case LUMAPOOL_ERROR_CONSTRAINT:
      return "a constraint was violated";
    case LUMAPOOL_ERROR_CONFLICT:
      return "a conflict with another transaction";
    case LUMAPOOL_ERROR_CANCELLED:
      return "the statement was cancelled";
    case LUMAPOOL_ERROR_READ_ONLY:
      return "a write where only reads are allowed";
    case LUMAPOOL_ERROR_STALE:
      return "the schema changed";
    case LUMAPOOL_ERROR_CONVERSION:
      return "a value could not be converted";
    case LUMAPOOL_ERROR_CONNECTION:
      return "the connection was lost, or dropped at a timeout";
    default:
      return "the statement failed";
  }
}

// Without memory a note is lost, which must not fail the statement that it is about.
template <typename Note>
void try_to(const Note& note) noexcept {
  try {
    note();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

Meter::Meter(std::shared_ptr<Statistics> statistics) : statistics_(std::move(statistics)) {
  statistics_->attach(*this);
}

Meter::~Meter() {
  fail(LUMAPOOL_ERROR_CONNECTION, "");
  end_transaction(false);
  statistics_->detach(*this);
}

void Meter::join_pool(std::uint64_t connection,
                      const std::atomic<std::source_location>& borrowed_at) {
  connection_.store(connection, relaxed);
  borrowed_at_ = &borrowed_at;
}

const std::shared_ptr<Figures>& Meter::figures_of(std::string_view sql, Dialect dialect,
                                                  std::shared_ptr<Figures>& kept) {
  if (kept && !kept->is_dropped()) return kept;
  std::string shape = fingerprint(sql, dialect);
  // A quoted name may hold a line break, which would forge a line of the log.
  std::ranges::replace_if(shape, [](unsigned char c) { return c < ' '; }, ' ');
  const std::uint64_t id = std::max<std::uint64_t>(std::hash<std::string>()(shape), 1);
  std::shared_ptr<Figures>& recent = recent_[id % recent_.size()];
  if (!recent || recent->id() != id || recent->is_dropped()) {
    recent = statistics_->figures_of(id, std::move(shape));
  }
  return kept = recent;
}

void Meter::start(const std::shared_ptr<Figures>& figures) {
  finish();
  if (latest_ != figures) latest_ = figures;
  is_running_ = true;
  rows_so_far_ = 0;
  if (borrowed_at_ != nullptr) place_ = borrowed_at_->load(relaxed);
  started_.store(monotonic_now(), relaxed);
  running_id_.store(figures->id(), std::memory_order_release);  // Publishes started_ to activity().
}

void Meter::add_rows(Figures& figures, std::uint64_t rows) noexcept {
  if (rows == 0) return;
  figures.add_rows(rows);
  add_alone(rows_, rows);
}

void Meter::fail(lumapool_error_kind kind, std::string_view sqlstate) noexcept {
  if (!is_running_) return;
  record(true);
  try_to([&] {
    std::string message(in_words(kind));
    if (!sqlstate.empty()) message += fmt::format(" (SQLSTATE {:.5})", sqlstate);
    statistics_->note_error(message, latest_->fingerprint());
  });
}

void Meter::record(bool failed) noexcept {
  const Duration took = monotonic_now() - started_.load(relaxed);
  is_running_ = false;
  latest_->add_call(took, failed);
  add_rows(*latest_, rows_so_far_);
  statement_time_.record_alone(took);
  if (failed) add_alone(errors_, 1);
  running_id_.store(0, relaxed);
  if (!statistics_->is_slow(took)) return;
  try_to([&] {
    statistics_->note_slow({.ended = std::chrono::system_clock::now(),
                            .took = took,
                            .rows = rows_so_far_,
                            .fingerprint = latest_->fingerprint(),
                            .borrowed_at = place_});
  });
}

void Meter::begin_transaction() noexcept {
  if (is_on() && transaction_began_ == never) transaction_began_ = monotonic_now();
}

void Meter::end_transaction(bool committed) noexcept {
  if (transaction_began_ == never) return;
  transaction_time_.record_alone(monotonic_now() - std::exchange(transaction_began_, never));
  add_alone(committed ? commits_ : rollbacks_, 1);
}

void Meter::add_to(SqlTotals& totals) const noexcept {
  statement_time_.add_to(totals.statement_time);
  transaction_time_.add_to(totals.transaction_time);
  totals.errors += errors_.load(relaxed);
  totals.rows += rows_.load(relaxed);
  totals.cache_hits += cache_hits_.load(relaxed);
  totals.cache_misses += cache_misses_.load(relaxed);
  totals.commits += commits_.load(relaxed);
  totals.rollbacks += rollbacks_.load(relaxed);
}

Meter::Activity Meter::activity() const noexcept {
  const std::uint64_t statement = running_id_.load(std::memory_order_acquire);
  return {connection_.load(relaxed), statement, started_.load(relaxed)};
}

}  // namespace lumapool::detail
