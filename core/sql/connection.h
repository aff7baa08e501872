// connection.h: a connection as its borrower sees it: verbs, open results and deadlines.
// One thread uses it at a time.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/bag/fast_list.h"
#include "core/platform/process.h"
#include "core/sql/executor.h"
#include "core/sql/time_limit.h"
#include "lumapool/verbs.h"

namespace lumapool::detail {

class Cursor;

// Once a transaction is overdue, it must still be rolled back and its results closed.
inline constexpr std::chrono::milliseconds time_to_clean_up{80};

class Connection {
 public:
  // Connects. Like the destructor, it belongs on a worker.
  Connection(std::shared_ptr<const Source> source, std::shared_ptr<const Config> config,
             ConnectionHost& host);

  std::int64_t run(const Call& call, Scope scope);
  std::shared_ptr<Cursor> open(const Call& call, Scope scope);
  // One step of a transaction or a batch. `step` must own all that it touches.
  void control(std::function<void(Executor&)> step);
  void control_commit(std::function<void(Executor&)> step);
  void* native_handle(std::string_view plugin, bool may_change_state);
  // Throws unless the connection may be used, and reads an open result out of the way.
  void make_ready();

  // The deadline of the transaction or batch under way, which every statement in it keeps too.
  [[nodiscard]] TimePoint outer_deadline() const { return outer_deadline_; }
  void set_outer_deadline(TimePoint deadline) { outer_deadline_ = deadline; }
  // For a verb that starts now.
  [[nodiscard]] TimePoint deadline() const;

  // For cursors. `budget` is the time that the statement may still spend in the driver.
  const Value* fetch(Duration& budget);
  void read_rest(Duration budget, ResultSink sink);
  void forget(Cursor& cursor) noexcept;

  // Ends the borrower's results, and says whether the connection is clean. Never blocks.
  bool end_borrow() noexcept;

  // Takes note of SQL that ran through the raw handle. Never blocks.
  void note_foreign(std::string_view sql, std::optional<lumapool_error_kind> error);
  // These make a call on the raw handle, and are false if it passed its deadline and the connection
  // was dropped. `spent` is what its statement has taken so far. TimeLimit has the contracts.
  bool run_foreign(FunctionRef<void()> call, Duration& spent);
  bool run_foreign_anywhere(std::function<void()> call, Duration& spent);
  [[nodiscard]] bool has_time_limit() const;

  [[nodiscard]] Link& link() const { return executor_->link(); }
  // Not while the link is lost: a worker that was left behind may still be using it.
  [[nodiscard]] Executor& executor() const { return *executor_; }
  [[nodiscard]] const ConnectionHost& host() const { return host_; }
  [[nodiscard]] TimeLimit& time_limit() { return time_limit_; }
  [[nodiscard]] bool is_inherited() const noexcept { return process_.is_inherited(); }
  [[nodiscard]] bool is_usable() const noexcept { return !is_inherited() && !link().is_lost(); }
  // Whether the executor is the borrower's to touch, even if the link is lost.
  [[nodiscard]] bool is_within_reach() const noexcept {
    return !is_inherited() && !time_limit_.left_a_worker_behind();
  }

 private:
  struct OwnedRequest;

  void check_usable() const;
  [[noreturn]] void throw_unusable() const;
  bool stop_streaming() noexcept;
  [[nodiscard]] TimePoint foreign_deadline(TimePoint now, Duration spent) const;
  template <typename Step>
  void reporting(const Step& step);
  std::int64_t perform(const Request& request, ResultSink sink, bool may_stream);
  std::int64_t perform_on_worker(const Request& request, ResultSink sink);
  std::int64_t insert(const Call& call, Scope scope, ResultSink sink);

  std::shared_ptr<Executor> executor_;
  ConnectionHost& host_;
  TimeLimit time_limit_{executor_, host_};
  ProcessMark process_;
  FastList<Cursor*> cursors_;
  Cursor* streaming_ = nullptr;  // The cursor of the executor's open result, if it is still wanted.
  TimePoint outer_deadline_ = never;
};

}  // namespace lumapool::detail
