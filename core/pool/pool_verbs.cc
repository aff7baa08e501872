// pool_verbs.cc: Pool's verbs and transactions, and the calling thread's place in them.
#include <optional>
#include <random>
#include <thread>

#include "core/pool/engine.h"
#include "core/pool/loan.h"
#include "core/pool/replicas.h"
#include "core/sql/access.h"
#include "core/sql/atomic_work.h"
#include "lumapool/integration.h"

namespace lumapool {
namespace {

using detail::Connection;
using detail::connection_of;
using detail::Scope;
using Body = detail::FunctionRef<void(Lease&)>;

// A transaction that the calling thread is inside.
class Frame {
 public:
  Frame(const Pool& pool, Lease& lease, Isolation isolation)
      : pool_(&pool), connection_(connection_of(lease)), isolation_(isolation) {
    innermost = this;
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { innermost = outer_; }

  static Frame* of(const Pool& pool) {
    Frame* frame = innermost;
    while (frame != nullptr && frame->pool_ != &pool) frame = frame->outer_;
    return frame;
  }

  Connection& connection() { return connection_; }
  Lease& lease() { return loan_.lease(); }
  // Not the callback's, which it may move, release or discard.
  Lease& lease_for_libraries() {
    return (second_loan_ ? *second_loan_ : second_loan_.emplace(connection_)).lease();
  }

  void before_end(std::function<void()> action) { closing_actions_.push_back(std::move(action)); }

  void run_outermost(Body body) {
    try {
      run(body);
    } catch (...) {
      run_closing_actions();
      throw;
    }
    run_closing_actions();
  }

  // Throws if a part that joined has failed, though `body` caught the error.
  void run(Body body) {
    const bool failed_before = part_failed_;
    body(lease());
    if (part_failed_ && !failed_before) detail::throw_rolled_back();
  }

  void run_inner(const TransactionOptions& options, Body body) {
    if (options.isolation != Isolation::server_default && options.isolation != isolation_) {
      throw UsageError(
          "an inner transaction cannot have another isolation than the one that it is part of; "
          "make it Propagation::independent");
    }
    const bool failed_before = part_failed_;
    const bool joins = options.propagation == Propagation::join;
    try {
      if (joins) {
        body(lease());
      } else {
        detail::in_savepoint(connection_, [&] { run(body); });
      }
    } catch (...) {
      part_failed_ = failed_before || joins;
      throw;
    }
  }

 private:
  void run_closing_actions() noexcept {
    for (const auto& action : closing_actions_) action();
  }

  static inline thread_local Frame* innermost = nullptr;

  const Pool* pool_;
  Connection& connection_;
  Isolation isolation_;
  Frame* outer_ = innermost;
  detail::Loan loan_{connection_};
  std::optional<detail::Loan> second_loan_;
  bool part_failed_ = false;
  std::vector<std::function<void()>> closing_actions_;
};

// So that the same transactions do not meet in the same way again.
void pause_before_retry(int failures) {
  static thread_local std::minstd_rand random{std::random_device()()};
  const int longest_microseconds = 1000 << std::min(failures, 7);
  std::this_thread::sleep_for(
      std::chrono::microseconds(std::uniform_int_distribution(0, longest_microseconds)(random)));
}

}  // namespace

std::int64_t Pool::run(const detail::Call& call) {
  if (Frame* frame = Frame::of(*this)) return frame->connection().run(call, Scope::lease);
  const Lease lease = acquire(call.sql.where);
  return connection_of(lease).run(call, Scope::one_verb);
}

std::int64_t Pool::run_batch(Sql sql, detail::BatchSource source) {
  if (Frame* frame = Frame::of(*this)) {
    return detail::run_batch(frame->connection(), Scope::lease, sql.text, source);
  }
  const Lease lease = acquire(sql.where);
  return detail::run_batch(connection_of(lease), Scope::one_verb, sql.text, source);
}

Rows Pool::open(const detail::Call& call) {
  if (Frame* frame = Frame::of(*this)) {
    return detail::Access::rows(frame->connection().open(call, Scope::lease));
  }
  Lease lease = acquire(call.sql.where);
  std::shared_ptr<detail::Cursor> cursor = connection_of(lease).open(call, Scope::one_verb);
  cursor->own(std::move(lease));
  return detail::Access::rows(std::move(cursor));
}

void Pool::run_transaction(const TransactionOptions& options, Body body, Place where) {
  if (options.retries < 0 || options.timeout.count() < 0) {
    throw UsageError("a transaction's retries and timeout cannot be negative");
  }
  Frame* outer = Frame::of(*this);
  if (outer != nullptr && options.propagation != Propagation::independent) {
    outer->run_inner(options, body);
    return;
  }
  for (int failures = 0;; pause_before_retry(++failures)) {
    Lease lease = options.replica ? replicas_->borrow(where) : Lease();
    if (!lease) lease = acquire(where);
    const Isolation isolation =
        options.isolation != Isolation::server_default
            ? options.isolation
            : connection_of(lease).executor().config().transaction_isolation;
    try {
      Frame frame(*this, lease, isolation);
      detail::in_transaction(frame.connection(), options, [&] { frame.run_outermost(body); });
      return;
    } catch (const RetryableError&) {
      if (failures == options.retries) throw;
    }
  }
}

void integration::before_transaction_ends(Pool& pool, std::function<void()> action) {
  Frame* frame = Frame::of(pool);
  if (frame == nullptr) throw UsageError("the calling thread is in no transaction of this pool");
  frame->before_end(std::move(action));
}

Lease* integration::current_transaction(Pool& pool) {
  Frame* frame = Frame::of(pool);
  return frame != nullptr ? &frame->lease_for_libraries() : nullptr;
}

}  // namespace lumapool
