// borrow.cc: follows what a QSqlDatabase does to its connection.
#include "qt/borrow.h"

#include <QCoreApplication>
#include <QThread>

#include "drivers/qtsql/sqlite_schema.h"

namespace lumapool::qt {
namespace {

// As for a connection that rests in the pool.
constexpr std::chrono::milliseconds trusted_for{500};

bool drops_prepared_statements(std::string_view sql) {
  const drivers::SqlShape shape(sql, Backend::postgres);
  const QString text = QString::fromStdString(shape.without_comments).simplified();
  return text.contains(u"DISCARD ALL", Qt::CaseInsensitive) ||
         text.contains(u"DEALLOCATE ALL", Qt::CaseInsensitive);
}

}  // namespace

bool is_sqlite_file(const drivers::qtsql::Address& address) {
  return address.driver == u"QSQLITE" && !address.database.isEmpty() &&
         address.database != u":memory:" && !address.database.startsWith(u"file:");
}

Link* Borrow::link_of(Lease& lease) {
  return static_cast<Link*>(lease.native_handle("qtsql", leaves_state_unchanged));
}

Borrow::~Borrow() {
  if (listens_) driver().setParent(nullptr);
  if (closes_at_end_) {
    if (integration::is_inherited(*lease_)) return;
    // Then a worker closes it: SQLite may yet be interrupted, and a lost ODBC driver could block.
    const bool is_risky = driver_kind_ == Backend::sqlite ? gate_.has_timed_out()
                                                          : gate_.may_use_worker() && !listens_ &&
                                                                integration::is_lost(*lease_);
    if (!is_risky && gate_.is_within_reach()) link_->close();
    if (listens_) QCoreApplication::removePostedEvents(&driver());
    if (listens_ && driver().thread() == QThread::currentThread()) link_->detach();
    own_.discard();
  } else if (autocommit_is_off_ || (link_->tenant && store().has_open_results())) {
    integration::leave_unfinished(*lease_);
  }
}

bool Borrow::has_utc_session() const {
  return (driver_kind_ == Backend::postgres || driver_kind_ == Backend::mysql) &&
         link_->defaults() == drivers::Defaults::pool;
}

bool Borrow::is_lost() {
  if (gate_.refusal()) return true;
  if (link_->backend() == Backend::sqlite || integration::is_quiet(*lease_)) return false;
  if (driver_kind() == Backend::other && last_used_ &&
      std::chrono::steady_clock::now() - *last_used_ > trusted_for && is_replaceable()) {
    gate_.validate();
    last_used_ = std::chrono::steady_clock::now();
  }
  if (!last_used_) last_used_ = std::chrono::steady_clock::now();
  // PostgreSQL says that it is ending the session a while before it hangs up.
  if (integration::has_unread_input(*lease_) &&
      link_->transaction_state() == LUMAPOOL_TRANSACTION_NONE && is_replaceable()) {
    gate_.validate();
  }
  return integration::is_lost(*lease_);
}

bool Borrow::is_replaceable() const {
  return !irreplaceable_ && !autocommit_is_off_ && !is_joined() && !gate_.holds_state() &&
         !holds_its_data();
}

bool Borrow::has_timed_out_unchanged() const {
  return gate_.has_timed_out() && !may_have_changed_state_ && !listens_ && !is_joined() &&
         !holds_its_data();
}

// The pool's own in-memory database is one for all of its connections.
bool Borrow::holds_its_data() const {
  return link_->backend() == Backend::sqlite && link_->defaults() == drivers::Defaults::client &&
         !is_sqlite_file(link_->address());
}

void Borrow::lend_handle() {
  may_have_changed_state_ = irreplaceable_ = has_lent_handle_ = true;
  gate_.rely_on_cancel(nullptr);
  try {
    lease_->native_handle("qtsql");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is lost, and will not be lent again.
  }
}

// Unsubscribing at the return would wait for the server, and a worker could not do it instead.
void Borrow::listen(QObject& owner) {
  listens_ = irreplaceable_ = closes_at_end_ = true;
  link_->attach();
  if (driver().thread() == owner.thread()) driver().setParent(&owner);  // To move along with it.
}

// QPSQL and QMYSQL would drop the rows that a verb is streaming, or take them for their own.
void Borrow::set_verbs_rows_aside() {
  try {
    link_of(*lease_);       // To give out the handle, the pool reads them into memory.
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next statement meets it too.
  }
}

QString Borrow::sendable(const QString& sql) const {
  return link_->is_odbc_to_mysql() ? sql.leftJustified(drivers::shortest_odbc_statement) : sql;
}

// SQLite's handlers would displace the application's own, and hide the busy timeout.
void Borrow::choose_thread_for(std::string_view sql) {
  beware_of_script(sql);
  if (driver_kind_ != Backend::sqlite) return;
  const bool in_place = !has_lent_handle_ && integration::has_time_limit(*lease_) &&
                        link_->can_heed_cancel() &&
                        !QLatin1String(sql.data(), std::ssize(sql))
                             .contains(QLatin1String("busy_timeout"), Qt::CaseInsensitive);
  gate_.rely_on_cancel(in_place ? link_ : nullptr);
}

// A script can leave MariaDB's ODBC driver locked against every other thread.
void Borrow::beware_of_script(std::string_view sql) {
  if (!link_->is_odbc_to_mysql() || !integration::traits_of(*lease_, sql).is_script) return;
  if (is_joined()) throw UsageError("through MariaDB's ODBC driver, run one statement at a time");
  closes_at_end_ = true;
  gate_.keep_off_workers();
}

void Borrow::statement_starts(std::string_view sql) { integration::statement_starts(*lease_, sql); }

integration::SqlTraits Borrow::statement_ran(std::string_view sql, const QSqlError* error,
                                             const Result& source) {
  const integration::SqlTraits traits = integration::traits_of(*lease_, sql);
  if (error != nullptr && gate_.refusal()) {
    integration::statement_ran(*lease_, sql, LUMAPOOL_ERROR_CANCELLED);
    return traits;
  }
  link_->note_foreign_use();
  latest_ = source ? &state_of(source) : nullptr;
  if (driver_kind() == Backend::other) last_used_ = std::chrono::steady_clock::now();
  if (driver_kind() == Backend::other && !source && error == nullptr) {
    autocommit_is_off_ = sql == "BEGIN";
  }
  changed_state_ |= traits.changes_state;
  may_have_changed_state_ |= traits.may_change_state || traits.is_script;
  if (traits.is_ddl) StatementStore::outdate_all();
  if (traits.changes_state && driver_kind() == Backend::postgres &&
      drops_prepared_statements(sql)) {
    store().forget_statements();
  }
  if (error != nullptr) {
    note_error(sql, *error, source);
  } else {
    const bool is_write = source && traits.is_preparable && !state_of(source).isSel;
    const int changed = is_write ? source(&Member::numRowsAffected) : 0;
    integration::statement_ran(*lease_, sql, std::nullopt, std::max(changed, 0));
  }
  return traits;
}

void Borrow::reading_ended(const QSqlError& error, const Result& source) {
  if (error.isValid() && !gate_.refusal()) note_error("SELECT 1", error, source);
}

void Borrow::note_error(std::string_view sql, const QSqlError& error, const Result& source) {
  const drivers::Failure failure = link_->failure_of(error, source);
  // Each further try would leave a result that cannot be closed. One such error may only be about
  // a foreign server, but the pool sends no worker to a connection that it has given up.
  if (failure.kind == LUMAPOOL_ERROR_CONNECTION && gate_.may_use_worker() &&
      (gate_.needs_worker() ||
       (driver_kind_ != Backend::sqlite && integration::is_lost(*lease_)))) {
    gate_.refuse_with(error);
  }
  integration::statement_ran(*lease_, sql, failure.kind, 0, failure.sqlstate);
}

bool Borrow::can_reuse_statements() const {
  // On PostgreSQL, one that another process has outdated would abort the transaction.
  if (driver_kind() == Backend::postgres) {
    return !changed_state_ && !integration::in_transaction(*lease_);
  }
  return driver_kind() != Backend::other && !may_have_changed_state_;
}

// Once is enough to make the connection as good as one that has just been opened.
Result Borrow::load_latest_schema(std::string_view sql, Spent& spent) {
  if (has_latest_schema_ || driver_kind() != Backend::sqlite) return {};
  if (sql.find('*') == std::string_view::npos) return {};  // Far quicker than finding its shape.
  drivers::SqlShape shape(sql, Backend::sqlite);
  if (!drivers::qtsql::needs_latest_schema(shape)) return {};
  auto load = [stock = &driver(), shape = std::move(shape)] {
    return drivers::qtsql::load_latest_schema(*stock, shape);
  };
  Result probe = gate_.pass(std::move(load), spent);
  has_latest_schema_ = !drivers::qtsql::has_met_a_lock(probe);
  return probe;
}

StatementStore& Borrow::store() {
  if (!link_->tenant) {
    link_->tenant =
        std::make_unique<StatementStore>(*link_, integration::statement_cache_size(*lease_));
  }
  return static_cast<StatementStore&>(*link_->tenant);
}

void Borrow::put_away(Statement statement, Waiting waiting, Spent& spent) {
  if (!statement.result) return;
  if (!gate_.is_within_reach()) return store().abandon(std::move(statement.result));
  make_way();
  const bool is_latest = &state_of(statement.result) == latest_;
  // To close a result on a dead connection would make Qt warn.
  const bool is_remote = link_->backend() != Backend::sqlite;
  if (is_remote && (gate_.refusal() || (!statement.keepable && integration::is_lost(*lease_)))) {
    waiting = Waiting::pointless;
  }
  if (waiting == Waiting::pointless && !statement.is_prepared() &&
      driver_kind() != Backend::other) {
    return;
  }
  const Visit visit = visit_if_needed();
  auto put = [store = &store(), statement = std::move(statement), waiting, is_latest]() mutable {
    store->put(std::move(statement), waiting, is_latest);
    return true;
  };
  if (is_remote && waiting == Waiting::allowed) {
    gate_.pass(std::move(put), spent);
  } else {
    put();
  }
}

}  // namespace lumapool::qt
