#include "core/sql/statement_cache.h"

#include <utility>

namespace lumapool::detail {
namespace {

constexpr std::size_t longest_text_kept_at_once = 4096;
constexpr std::size_t longest_kept_text = std::size_t{256} * 1024;
constexpr std::size_t most_bytes = std::size_t{2} * 1024 * 1024;

}  // namespace

CachedSql& StatementCache::search(std::string_view text) {
  if (const auto known = by_text_.find(text); known != by_text_.end()) {
    recent_.splice(recent_.begin(), recent_, known->second);
    return recent_.front();
  }
  Analysis analysis = analyze(text, dialect(), config_.stateless_routines);
  const bool may_keep = config_.statement_cache_size > 0 && text.size() <= longest_kept_text &&
                        analysis.statements.size() == 1 &&
                        analysis.statements.front().is_preparable;
  recent_.push_front({std::string(text), std::move(analysis), may_keep});
  CachedSql& sql = recent_.front();
  by_text_.emplace(sql.text, recent_.begin());
  bytes_ += text.size();
  // Long SQL, and more texts than there is room for, tend to be generated and never to come again.
  sql.keeps_handle = may_keep && text.size() <= longest_text_kept_at_once && !is_overfull();
  has_grown_ = true;
  return sql;
}

void StatementCache::finalize(CachedSql& sql) {
  lumapool_statement* handle = std::exchange(sql.handle, nullptr);
  if (handle != nullptr && !link_.is_lost()) link_.driver().finalize(handle);
}

void StatementCache::shrink() {
  has_grown_ = false;
  if (!recent_.empty() && recent_.front().text.size() > longest_kept_text) evict(recent_.begin());
  while (is_overfull()) evict(std::prev(recent_.end()));
}

CachedSql& StatementCache::find_foreign(std::string_view text) {
  for (auto next = recent_.end(); next != recent_.begin() && is_overfull();) {
    const auto oldest = std::prev(next);
    if (oldest->handle == nullptr) {
      evict(oldest);
    } else {
      next = oldest;
    }
  }
  return find(text);
}

bool StatementCache::is_overfull() const {
  return std::ssize(recent_) > config_.statement_cache_size || bytes_ > most_bytes;
}

void StatementCache::finalize_all() {
  for (CachedSql& sql : recent_) finalize(sql);
}

void StatementCache::evict(std::list<CachedSql>::iterator sql) {
  finalize(*sql);
  bytes_ -= sql->text.size();
  by_text_.erase(sql->text);
  recent_.erase(sql);
}

}  // namespace lumapool::detail
