#include "core/bag/concurrent_bag.h"

#include <algorithm>
#include <utility>

namespace lumapool::detail {
namespace {

// Listening again takes a fence, which costs about as much as this many returns through the lock.
constexpr int returns_worth_a_fence = 8;

std::uint64_t next_bag_id() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

// How many more of this thread's scans may go on from its latest entry.
[[gnu::tls_model("initial-exec")]] constinit thread_local int shortcuts_left = 0;

}  // namespace

ConcurrentBag::ConcurrentBag() : id_(next_bag_id()) {}

ConcurrentBag::~ConcurrentBag() {
  for (Entry* entry : all_) {
    list_.remove(*entry);
    keep_spare_entry(entry);
  }
}

Entry* ConcurrentBag::borrow_any() noexcept {
  RecentEntries& own = recent();
  for (Entry*& entry : own) {
    if (entry == nullptr) break;
    if (lend(*entry)) {
      std::swap(entry, own.front());
      return own.front();
    }
  }
  Entry* found = scan_on(own.front());
  if (found == nullptr) found = scan();
  if (found != nullptr) own = {found, own[0], own[1], own[2]};
  return found;
}

// From the start, so that the list's end goes unused and can be closed. Each busy entry that it
// passes earns a shortcut, or a thread that gathers many would take quadratic time.
Entry* ConcurrentBag::scan() const noexcept {
  int passed = 0;
  Entry* entry = list_.first();
  for (; entry != nullptr && !lend(*entry); entry = SharedList::after(entry)) ++passed;
  shortcuts_left = entry != nullptr ? passed : 0;
  return entry;
}

Entry* ConcurrentBag::scan_on(const Entry* latest) const noexcept {
  if (shortcuts_left == 0 || latest == nullptr ||
      latest->state.load(std::memory_order_acquire) != tag(id_, EntryState::in_use)) {
    return nullptr;
  }
  --shortcuts_left;
  Entry* entry = SharedList::after(latest);
  while (entry != nullptr && !lend(*entry)) entry = SharedList::after(entry);
  return entry;
}

Entry& ConcurrentBag::add() {
  if (removed_.empty()) removed_.push_back(all_.emplace_back(take_spare_entry()));
  Entry& entry = *removed_.back();
  removed_.pop_back();
  reserve_held(entry);
  return entry;
}

void ConcurrentBag::remove(Entry& entry) {
  entry.state.store(tag(id_, EntryState::removed), std::memory_order_relaxed);
  list_.remove(entry);
  removed_.push_back(&entry);
}

void ConcurrentBag::reserve_held(Entry& entry) {
  entry.state.store(tag(id_, EntryState::reserved), std::memory_order_release);
}

void ConcurrentBag::offer(Entry& entry, TimePoint now) {
  list_.add(entry);
  entry.attention.store(usual_attention(), std::memory_order_relaxed);
  Waiter* heir = heir_to_return(now);
  Waiter* next = heir != nullptr ? heir : waiters_.oldest_asleep();
  if (heir != nullptr || (next != nullptr && next->on_finished)) {
    entry.state.store(tag(id_, EntryState::in_use), std::memory_order_release);
    finish(*next, &entry);
    return;
  }
  make_idle(entry);
  // One at a time: most lose the entry to a running thread, and each costs two thread switches.
  if (next != nullptr && waiters_.roused() == 0 && napper_ == nullptr) {
    waiters_.rouse(*next);
    returns_since_rousing_ = 0;
  }
  if (waiters_.asleep() == 0 ||
      (waiters_.roused() > 0 && ++returns_since_rousing_ > returns_worth_a_fence)) {
    listen_for_returns(false);
  }
}

std::vector<Entry*> ConcurrentBag::recall(std::span<Entry* const> entries) {
  if (entries.empty()) return {};
  for (Entry* entry : entries) entry->attention |= attention::recalled;
  fence_all_threads();
  std::vector<Entry*> reserved;
  for (Entry* entry : entries) {
    if (entry->take(tag(id_, EntryState::idle), EntryState::reserved)) reserved.push_back(entry);
  }
  return reserved;
}

void ConcurrentBag::try_or_sleep(Waiter& waiter, TimePoint now) {
  Entry* entry = borrow_any();
  if (naps(waiter)) overtaking_.nap_ended(entry != nullptr, now);
  const bool another_naps = napper_ != nullptr && !naps(waiter);
  if (entry == nullptr && !another_naps) {
    if (waiter.has_slept) overtaking_.waiter_lost(now);
    const bool will_nap = waiter.has_slept && overtaking_.allows_nap(now) && !is_overdue(now);
    if (will_nap && !is_starving(now)) {
      listen_for_returns(false);
    } else if (!listening_) {
      listen_for_returns(true);
      entry = borrow_any();
    }
    // A napper that is served stays one, so that finish() passes on what else has fallen idle.
    if (entry == nullptr) napper_ = will_nap ? &waiter : nullptr;
  }
  if (entry == nullptr) {
    waiters_.put_to_sleep(waiter);
    return;
  }
  finish(waiter, entry);
}

bool ConcurrentBag::is_starving(TimePoint now) const {
  const Waiter* oldest = waiters_.oldest();
  return oldest != nullptr && now - oldest->since >= overtaking_.limit(waiters_, now);
}

bool ConcurrentBag::is_overdue(TimePoint now) const {
  return now - waiters_.oldest()->since >= overtaking_.last_limit(waiters_, now);
}

// Who gets the entry without a race, if anyone. A waiter from the same core finds the core free
// when the returning thread queues; one from another may leave this core idle and crowd its own.
Waiter* ConcurrentBag::heir_to_return(TimePoint now) const {
  if (!is_starving(now)) return nullptr;
  if (is_overdue(now)) return waiters_.oldest();
  const Duration limit = overtaking_.limit(waiters_, now);
  const int core = current_core();
  for (Waiter* waiter : waiters_.all()) {
    if (now - waiter->since < limit) break;
    if (waiter->core == core) return waiter;
  }
  return nullptr;
}

bool ConcurrentBag::serve_at_last_look(Waiter& waiter) {
  Entry* idle = scan();
  if (idle != nullptr) finish(waiter, idle);
  return idle != nullptr;
}

void ConcurrentBag::dismiss(Waiter& waiter, std::exception_ptr failure) {
  finish(waiter, nullptr, std::move(failure));
}

void ConcurrentBag::finish(Waiter& waiter, Entry* granted, std::exception_ptr failure) {
  const bool was_on_watch = waiter.is(Waiter::roused) || naps(waiter);
  if (was_on_watch) napper_ = nullptr;
  waiters_.finish(waiter, granted, std::move(failure));
  // The sleepers have relied on it to notice idle entries, so the next in line get those now.
  if (was_on_watch && waiters_.asleep() > 0) listen_for_returns(true);
  while (was_on_watch && waiters_.asleep() > 0) {
    Entry* idle = scan();
    if (idle == nullptr) break;
    waiters_.finish(*waiters_.oldest_asleep(), idle);
  }
  if (waiters_.asleep() == 0) listen_for_returns(false);
}

void ConcurrentBag::listen_for_returns(bool listen) {
  if (std::exchange(listening_, listen) == listen) return;
  for (Entry* entry = list_.first(); entry != nullptr; entry = SharedList::after(entry)) {
    const std::uint32_t recalled = entry->attention & attention::recalled;
    entry->attention.store(recalled | usual_attention(), std::memory_order_relaxed);
  }
  if (listen) fence_all_threads();
}

std::uint32_t ConcurrentBag::usual_attention() const {
  return (listening_ ? attention::waiters : 0) | (can_fence_ ? 0 : attention::always);
}

}  // namespace lumapool::detail
