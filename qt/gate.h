// gate.h: the way to a borrowed connection for each call that may wait for the server. It ends the
// call at the pool's time limits, and lets no more through once the connection has been given up.
#pragma once

#include <QScopeGuard>
#include <QSqlError>
#include <chrono>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "drivers/qtsql/link.h"
#include "lumapool/integration.h"

namespace lumapool::qt {

// How long a statement has waited so far.
using Spent = std::chrono::nanoseconds;

// What a call fails with in a forked child.
QSqlError connection_inherited();

class Gate {
 public:
  explicit Gate(Lease& lease) : lease_(&lease), can_interrupt_(integration::can_interrupt(lease)) {}

  // These give what `call` does, or an empty value if it was refused or left behind. Afterwards
  // refusal() says if that, or an interruption, is why it failed.

  template <typename Call>
  auto pass_here(Call&& call, Spent& spent) {
    std::invoke_result_t<Call&> answer{};
    if (!refusal_ && !integration::run_in_time(*lease_, [&] { answer = call(); }, spent)) shut();
    return answer;
  }
  template <typename Call>
  auto pass_here(Call&& call) {
    Spent spent{};
    return pass_here(call, spent);
  }
  // For a call that may start a statement, unless it needs_worker().
  template <typename Call>
  auto pass_in_place(Call&& call, Spent& spent) {
    if (heeding_ == nullptr) return pass_here(call, spent);
    return pass_here(
        [&] {
          heeding_->heed_cancel(true);
          const auto stop = qScopeGuard([this] { heeding_->heed_cancel(false); });
          return call();
        },
        spent);
  }
  // For the rest, `call` must own all that it touches but the connection's objects.
  template <typename Call>
  auto pass_on_worker(Call call, Spent& spent) {
    using Answer = std::invoke_result_t<Call&>;
    const auto job = std::make_shared<std::pair<Call, Answer>>(std::move(call), Answer());
    return run_on_worker([job] { job->second = job->first(); }, spent) ? std::move(job->second)
                                                                       : Answer();
  }
  template <typename Call>
  auto pass(Call call, Spent& spent) {
    return needs_worker() ? pass_on_worker(std::move(call), spent) : pass_in_place(call, spent);
  }
  template <typename Call>
  auto pass(Call call) {
    Spent spent{};
    return pass(std::move(call), spent);
  }

  // What every call fails with from now on, if the connection has been given up.
  [[nodiscard]] const std::optional<QSqlError>& refusal() const { return refusal_; }
  void refuse_with(const QSqlError& error) { refusal_ = error; }
  [[nodiscard]] bool has_timed_out() const { return timed_out_; }

  // From now on, even though a call then cannot be ended.
  void keep_off_workers() { is_pinned_ = true; }
  // Calls need no worker while they have a link that heeds the pool's cancel. It may be null.
  void rely_on_cancel(drivers::qtsql::Link* link) { heeding_ = link; }
  [[nodiscard]] bool may_use_worker() const { return !can_interrupt_ && !is_pinned_; }
  [[nodiscard]] bool needs_worker() const {
    return may_use_worker() && heeding_ == nullptr && integration::has_time_limit(*lease_);
  }
  // If not, the stock driver and its results are another process's, or a worker's.
  [[nodiscard]] bool is_within_reach() const { return integration::is_within_reach(*lease_); }
  // As in integration.h, but also once a worker has been left behind.
  [[nodiscard]] bool holds_state() const;
  void validate();

 private:
  bool run_on_worker(std::function<void()> job, Spent& spent);
  void shut();

  Lease* lease_;
  drivers::qtsql::Link* heeding_ = nullptr;
  bool can_interrupt_;
  bool is_pinned_ = false;
  bool timed_out_ = false;
  bool held_state_ = true;  // When the latest worker set out.
  std::optional<QSqlError> refusal_;
};

}  // namespace lumapool::qt
