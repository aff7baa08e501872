#include "core/statistics/statement_table.h"

#include <algorithm>
#include <utility>

namespace lumapool::detail {
namespace {

// Weights change while they are sorted, so each is read once.
struct Ranked {
  double weight;
  const std::shared_ptr<Figures>* figures;
};

}  // namespace

std::shared_ptr<Figures> StatementTable::find(std::uint64_t id) const {
  const auto known = by_id_.find(id);
  return known != by_id_.end() ? known->second : nullptr;
}

void StatementTable::make_room(const Ids& running) {
  std::vector<Ranked> lightest;
  for (const auto& figures : all_) {
    if (!running.contains(figures->id())) lightest.push_back({figures->weight(), &figures});
  }
  const std::size_t leaving = std::min(lightest.size(), capacity / 4);
  std::ranges::nth_element(lightest, lightest.begin() + static_cast<std::ptrdiff_t>(leaving), {},
                           &Ranked::weight);
  lightest.resize(leaving);
  for (const auto& [weight, figures] : lightest) {
    head_start_ = std::max(head_start_, weight);
    (*figures)->drop();
    by_id_.erase((*figures)->id());
  }
  dropped_ += std::erase_if(all_, [](const auto& figures) { return figures->is_dropped(); });
}

std::shared_ptr<Figures> StatementTable::add(std::uint64_t id, std::string fingerprint) {
  auto figures = std::make_shared<Figures>(id, std::move(fingerprint), head_start_);
  all_.push_back(figures);
  by_id_.emplace(id, figures);
  return figures;
}

std::vector<std::shared_ptr<const Figures>> StatementTable::heaviest(std::size_t count,
                                                                     const Ids& running) const {
  std::vector<Ranked> ranking;
  ranking.reserve(all_.size());
  for (const auto& figures : all_) ranking.push_back({figures->nanoseconds(), &figures});
  const auto rest = ranking.begin() + static_cast<std::ptrdiff_t>(std::min(count, ranking.size()));
  std::ranges::partial_sort(ranking, rest, std::greater(), &Ranked::weight);

  std::vector<std::shared_ptr<const Figures>> chosen;
  for (auto next = ranking.begin(); next != ranking.end(); ++next) {
    if (next < rest || running.contains((*next->figures)->id())) chosen.push_back(*next->figures);
  }
  return chosen;
}

}  // namespace lumapool::detail
