// lease.h: one borrowed connection.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "lumapool/verbs.h"

namespace lumapool {

namespace detail {
struct Entry;
LUMAPOOL_API void give_back(Entry* entry) noexcept;
}  // namespace detail

/// What the user of a raw handle promises about the connection's state.
enum class HandleUse : std::uint8_t { may_change_state, leaves_state_unchanged };
inline constexpr HandleUse leaves_state_unchanged = HandleUse::leaves_state_unchanged;

/// Owns a borrow, and returns the connection when it ends. It may move between threads, be used
/// by one at a time, and outlive its pool. Once it is empty, its verbs throw UsageError.
class LUMAPOOL_API Lease : public detail::Verbs<Lease> {
 public:
  /// An empty one.
  Lease() noexcept = default;
  Lease(Lease&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  /// Returns the connection that it held.
  Lease& operator=(Lease&& other) noexcept {
    Lease previous(std::move(other));
    std::swap(entry_, previous.entry_);
    return *this;
  }
  ~Lease() { release(); }

  /// Whether it still holds a connection.
  explicit operator bool() const noexcept { return entry_ != nullptr; }

  /// Streams a result. A further statement on this lease first reads the rest of it into memory.
  /// Throws as the other verbs do (see verbs.h).
  template <typename... Args>
  [[nodiscard]] Rows query(Sql sql, const Args&... args) & {
    return open({sql, detail::ArgumentList<Args...>(args...).view()}, false);
  }
  /// As above, and the rows take over the lease.
  template <typename... Args>
  [[nodiscard]] Rows query(Sql sql, const Args&... args) && {
    return open({sql, detail::ArgumentList<Args...>(args...).view()}, true);
  }

  /// Returns the connection now. Never blocks: rollback and reset run on the pool's threads.
  void release() noexcept {
    if (entry_ != nullptr) detail::give_back(std::exchange(entry_, nullptr));
  }
  /// Has the connection closed instead of lent again. Never blocks.
  void discard() noexcept;

  /// The client library's object, valid while the lease lasts. Prefer the typed forms, such as
  /// lumapool::odbc::handle. Throws UsageError if the connection is another plugin's.
  void* native_handle(std::string_view plugin, HandleUse use = HandleUse::may_change_state);

 private:
  friend class Pool;
  friend class Verbs<Lease>;
  friend struct detail::Access;
  explicit Lease(detail::Entry* entry) noexcept : entry_(entry) {}

  std::int64_t run(const detail::Call& call);
  std::int64_t run_batch(Sql sql, detail::BatchSource source);
  Rows open(const detail::Call& call, bool rows_own_lease);

  detail::Entry* entry_ = nullptr;
};

}  // namespace lumapool
