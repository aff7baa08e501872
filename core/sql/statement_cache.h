// statement_cache.h: one connection's recent SQL texts, with their analysis and prepared statement.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/plugin/link.h"
#include "core/sql/lexer/analysis.h"

namespace lumapool::detail {

class Figures;

struct CachedSql {
  std::string text;
  Analysis analysis;
  bool may_keep = false;  // From its second run at the latest.
  // Whether `handle` stays prepared after this run. Else it is the statement that is running.
  bool keeps_handle = false;
  lumapool_statement* handle = nullptr;
  std::shared_ptr<Figures> figures{};  // Of its fingerprint, while statistics are kept.
};

// Its calls may block in the driver. Its destructor does not: a disconnect frees the statements.
class StatementCache {
 public:
  StatementCache(const Link& link, const Config& config) : link_(link), config_(config) {}

  // Valid until the next call. Throws what analyze() throws.
  CachedSql& find(std::string_view text) {
    return !recent_.empty() && recent_.front().text == text ? recent_.front() : search(text);
  }
  // The same for SQL that runs elsewhere, without a call into the driver.
  CachedSql& find_foreign(std::string_view text);
  void finalize(CachedSql& sql);
  void end_run(CachedSql& sql) {
    if (!sql.keeps_handle) finalize(sql);
    sql.keeps_handle = sql.may_keep;
  }
  // After a run: lets go of all that is not to be kept.
  void trim() {
    if (has_grown_) shrink();
  }
  // Forgets the prepared statements and keeps the analyses.
  void finalize_all();

  [[nodiscard]] Dialect dialect() const {
    return {link_.info().syntax, link_.has(LUMAPOOL_BACKSLASH_ESCAPES)};
  }

 private:
  CachedSql& search(std::string_view text);
  void shrink();
  [[nodiscard]] bool is_overfull() const;
  void evict(std::list<CachedSql>::iterator sql);

  const Link& link_;
  const Config& config_;
  std::list<CachedSql> recent_;  // The latest first.
  std::unordered_map<std::string_view, std::list<CachedSql>::iterator> by_text_;
  std::size_t bytes_ = 0;
  bool has_grown_ = false;  // Since it was last trimmed.
};

}  // namespace lumapool::detail
