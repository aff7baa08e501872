// statement_table.h: a bounded set of fingerprints that keeps those which take the most time.
// It has no lock of its own.
//
// When it is full, the lightest quarter goes. A newcomer starts with the weight of the heaviest
// that ever went (the Space-Saving algorithm), so one that has just become heavy is not pushed out
// by old ones before it can show it.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/statistics/figures.h"

namespace lumapool::detail {

class StatementTable {
 public:
  using Ids = std::multiset<std::uint64_t>;
  static constexpr std::size_t capacity = 1000;

  // Null if it is not there.
  [[nodiscard]] std::shared_ptr<Figures> find(std::uint64_t id) const;
  [[nodiscard]] bool is_full() const { return by_id_.size() >= capacity; }
  void make_room(const Ids& running);
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }
  std::shared_ptr<Figures> add(std::uint64_t id, std::string fingerprint);

  // The `count` that took the most time, in that order, and after them any others that are running.
  [[nodiscard]] std::vector<std::shared_ptr<const Figures>> heaviest(std::size_t count,
                                                                     const Ids& running) const;

 private:
  std::unordered_map<std::uint64_t, std::shared_ptr<Figures>> by_id_;
  // The same again. A scrape ranks them all, and walks an array far faster than a hash table.
  std::vector<std::shared_ptr<Figures>> all_;
  double head_start_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace lumapool::detail
