#include "core/bag/entry.h"

#include <deque>
#include <mutex>

#include "core/platform/process.h"

namespace lumapool::detail {
namespace {

struct Stock {
  std::mutex mutex;
  std::deque<Entry> all;
  Entry* spare = nullptr;
};

// Never destroyed: a static pool may outlive any static.
Stock& stock() {
  static Stock* const instance = [] {
    on_fork([] { stock().mutex.lock(); }, [] { stock().mutex.unlock(); },
            [] {
              for (Entry& entry : stock().all) entry.attention |= attention::recalled;
              stock().mutex.unlock();
            });
    return new Stock;
  }();
  return *instance;
}

}  // namespace

Entry* take_spare_entry() {
  Stock& entries = stock();
  const std::scoped_lock lock(entries.mutex);
  if (entries.spare == nullptr) return &entries.all.emplace_back();
  Entry* entry = entries.spare;
  entries.spare = entry->next.exchange(nullptr);
  return entry;
}

void keep_spare_entry(Entry* entry) noexcept {
  Stock& entries = stock();
  const std::scoped_lock lock(entries.mutex);
  entry->next = entries.spare;
  entries.spare = entry;
}

}  // namespace lumapool::detail
