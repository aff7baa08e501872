// statement_store.h: one connection's statements that no QSqlQuery has: those kept prepared, and
// those that could not be closed at once.
#pragma once

#include <QHash>
#include <QSet>
#include <list>
#include <vector>

#include "qt/statement.h"

namespace lumapool::qt {

// Whether a call may wait for the server.
enum class Waiting : std::uint8_t { allowed, forbidden, pointless };

class StatementStore final : public drivers::qtsql::Tenant {
 public:
  StatementStore(Link& link, int capacity);
  ~StatementStore() override;

  // This process has run DDL, so every connection prepares again before it can fail.
  static void outdate_all();

  [[nodiscard]] bool has_current(const QString& sql) const;
  // Empty unless the SQL is kept. One that is not marked as reused is outdated, and to be put away.
  Statement take(const QString& sql);
  // Makes a query or DML statement keepable, if that is safe, and says so. Call it right after the
  // prepare.
  bool consider(Statement& statement, const ResultState& state);
  // The statement does not take the values that the application gives it.
  void give_up_on(Statement& statement);
  // Keeps or closes it. `is_latest` says that nothing has run on the connection since.
  void put(Statement statement, Waiting waiting, bool is_latest);

  // Holds it, untouched, until the connection has closed.
  void abandon(Result result) { unclosed_.push_back(std::move(result)); }

  [[nodiscard]] bool has_open_results() const { return !unclosed_.empty() || has_strays_; }
  void close_results() override;
  void forget_statements() override;

 private:
  bool deserves_room(const QString& sql);
  [[nodiscard]] bool is_safe_to_keep(const Statement& statement, const ResultState& state) const;
  bool describe(Statement& statement);
  [[nodiscard]] bool has_unread_answer(const Statement& statement) const;
  void free_rows(const Result& result, bool is_latest);
  void keep(Statement statement, Waiting waiting);
  void close(Statement statement, Waiting waiting);
  void drop_silently(Result& result) const;

  Link* link_;
  Backend driver_;  // Other for QODBC, whatever it reaches.
  qsizetype capacity_;
  std::list<Statement> recent_;  // The latest first.
  QHash<QString, std::list<Statement>::iterator> by_sql_;
  QSet<QString> given_up_;
  QSet<std::size_t> turned_away_;  // Hashes of SQL that has found the store full once.
  std::vector<Result> unclosed_;
  bool has_strays_ = false;  // Prepared statements on the server whose results are gone.
};

}  // namespace lumapool::qt
