// statement_store.cc: what each of Qt's drivers can keep, and can close without waiting.
#include "qt/statement_store.h"

#include <QStringList>
#include <algorithm>
#include <array>
#include <atomic>

#include "drivers/common/sql_shape.h"
#include "drivers/qtsql/client.h"

namespace lumapool::qt {
namespace {

constexpr qsizetype longest_kept_sql = 16384;

// QPSQL numbers its statements in hex, and tells nobody.
constexpr const char* describe_latest =
    "SELECT name, pg_catalog.array_to_string(parameter_types::oid[], ' ')"
    " FROM pg_catalog.pg_prepared_statements WHERE name LIKE 'qpsqlpstmt%'"
    " ORDER BY pg_catalog.length(name) DESC, name COLLATE \"C\" DESC LIMIT 1";

constexpr const char* deallocate_all_but =
    "DO $$DECLARE unwanted text; BEGIN FOR unwanted IN SELECT name"
    " FROM pg_catalog.pg_prepared_statements WHERE name ~ '^qpsqlpstmt' AND name <> ALL ('{%1}')"
    " LOOP EXECUTE 'DEALLOCATE ' || unwanted; END LOOP; END$$";

constinit std::atomic<std::uint64_t> schema_version{0};

// PostgreSQL reads these when it prepares.
bool names_the_present(const QString& sql) {
  constexpr std::array<QStringView, 4> words{u"'now", u"'today", u"'tomorrow", u"'yesterday"};
  return std::ranges::any_of(
      words, [&](QStringView word) { return sql.contains(word, Qt::CaseInsensitive); });
}

}  // namespace

StatementStore::StatementStore(Link& link, int capacity)
    : link_(&link),
      driver_(drivers::qtsql::backend_of(link.address().driver)),
      capacity_(capacity) {}

StatementStore::~StatementStore() {
  forget_statements();
  for (Result& result : unclosed_) drop_silently(result);
}

void StatementStore::outdate_all() { ++schema_version; }

bool StatementStore::has_current(const QString& sql) const {
  const auto found = by_sql_.constFind(sql);
  return found != by_sql_.cend() && (*found)->schema_version == schema_version;
}

Statement StatementStore::take(const QString& sql) {
  const auto found = by_sql_.constFind(sql);
  if (found == by_sql_.cend()) return {};
  Statement statement = std::move(**found);
  recent_.erase(*found);
  by_sql_.erase(found);
  statement.reused = statement.keepable = statement.schema_version == schema_version;
  return statement;
}

bool StatementStore::consider(Statement& statement, const ResultState& state) {
  statement.schema_version = schema_version;
  statement.keepable = capacity_ > 0 && statement.sql.size() <= longest_kept_sql &&
                       !given_up_.contains(statement.sql) && deserves_room(statement.sql) &&
                       is_safe_to_keep(statement, state) && describe(statement);
  if (statement.keepable) statement.parse = Parse(state);
  return statement.keepable;
}

// More texts than there is room for tend to be generated, and never to come again.
bool StatementStore::deserves_room(const QString& sql) {
  if (std::ssize(recent_) < capacity_ || turned_away_.remove(qHash(sql))) return true;
  if (turned_away_.size() >= capacity_) turned_away_.clear();
  turned_away_.insert(qHash(sql));
  return false;
}

bool StatementStore::is_safe_to_keep(const Statement& statement, const ResultState& state) const {
  if (driver_ == Backend::postgres) return !names_the_present(statement.sql);
  const drivers::SqlShape shape(statement.sql.toStdString(), driver_);
  // QSQLITE sizes a row before SQLite has looked at the schema, and QMYSQL each of its buffers.
  if (driver_ == Backend::sqlite) return shape.has_fixed_columns();
  return driver_ == Backend::mysql && !state.isSel && shape.is_write() && !shape.has_returning;
}

bool StatementStore::describe(Statement& statement) {
  if (driver_ != Backend::postgres) return true;
  const Result latest(link_->driver());
  if (!latest(&Member::reset, describe_latest) || !latest.next_row()) return false;
  statement.name = latest(&Member::data, 0).toString();
  for (const QString& oid : latest(&Member::data, 1).toString().split(u' ', Qt::SkipEmptyParts)) {
    statement.parameter_types.push_back(oid.toUInt());
  }
  return true;
}

void StatementStore::give_up_on(Statement& statement) {
  statement.keepable = false;
  if (given_up_.size() >= capacity_) given_up_.clear();
  given_up_.insert(statement.sql);
}

void StatementStore::put(Statement statement, Waiting waiting, bool is_latest) {
  if (!statement.result) return;
  const bool can_finish = waiting == Waiting::allowed ||
                          (waiting == Waiting::forbidden && !has_unread_answer(statement));
  if (!can_finish) {
    abandon(std::move(statement.result));
  } else if (statement.keepable && !by_sql_.contains(statement.sql)) {
    free_rows(statement.result, is_latest);
    keep(std::move(statement), waiting);
  } else {
    close(std::move(statement), waiting);
  }
}

bool StatementStore::has_unread_answer(const Statement& statement) const {
  switch (driver_) {
    case Backend::sqlite:
      return false;
    case Backend::postgres:
      return link_->transaction_state() == LUMAPOOL_TRANSACTION_UNKNOWN;
    case Backend::mysql:
      return statement.may_have_more_results;
    default:
      return true;
  }
}

void StatementStore::free_rows(const Result& result, bool is_latest) {
  if (driver_ == Backend::sqlite) {
    result(&Member::detachFromResultSet);
    result(&Member::setNumericalPrecisionPolicy, QSql::LowPrecisionDouble);  // Empties its cache.
  } else if (driver_ == Backend::postgres && !state_of(result).forwardOnly) {
    result(&Member::nextResult);
  } else if (driver_ == Backend::postgres && is_latest) {
    link_->read_rest();
  }
}

void StatementStore::keep(Statement statement, Waiting waiting) {
  recent_.push_front(std::move(statement));
  by_sql_.insert(recent_.front().sql, recent_.begin());
  // Closing a statement would also end a forward-only query that is being read.
  const bool is_reading =
      driver_ == Backend::postgres && link_->transaction_state() == LUMAPOOL_TRANSACTION_UNKNOWN;
  while (std::ssize(recent_) > capacity_ && !is_reading) {
    const Visit visit(*link_);
    by_sql_.remove(recent_.back().sql);
    close(std::move(recent_.back()), waiting);
    recent_.pop_back();
  }
}

// QPSQL's own DEALLOCATE warns if it fails, as it does in a failed transaction.
void StatementStore::close(Statement statement, Waiting waiting) {
  if (driver_ != Backend::postgres || !statement.is_prepared()) return;
  if (waiting == Waiting::allowed) link_->read_rest();
  const lumapool_transaction_state state = link_->transaction_state();
  if (waiting != Waiting::allowed || state == LUMAPOOL_TRANSACTION_ABORTED ||
      state == LUMAPOOL_TRANSACTION_UNKNOWN) {
    drop_silently(statement.result);
    has_strays_ = true;
  } else if (!statement.name.isEmpty() && state == LUMAPOOL_TRANSACTION_NONE) {
    drop_silently(statement.result);
    Result(link_->driver())(&Member::reset, "DEALLOCATE " + statement.name);
  }
}

void StatementStore::close_results() {
  has_strays_ = has_strays_ || (driver_ == Backend::postgres && !unclosed_.empty());
  for (Result& result : unclosed_) drop_silently(result);
  unclosed_.clear();
  if (!has_strays_ || link_->transaction_state() != LUMAPOOL_TRANSACTION_NONE) return;
  QStringList kept;
  for (const Statement& statement : recent_) kept << statement.name;
  has_strays_ =
      !Result(link_->driver())(&Member::reset, QString(deallocate_all_but).arg(kept.join(u',')));
}

void StatementStore::forget_statements() {
  for (Statement& statement : recent_) drop_silently(statement.result);
  recent_.clear();
  by_sql_.clear();
}

void StatementStore::drop_silently(Result& result) const {
  if (driver_ == Backend::postgres) state_of(result).sqldriver = nullptr;
  result = Result();
}

}  // namespace lumapool::qt
