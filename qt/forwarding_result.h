// forwarding_result.h: the result behind a QSqlQuery on a pooled connection. It holds the query's
// state and bound values itself, and lends them to the stock driver's result for each call, so that
// the stock result can be a kept one, and can stay behind when the connection goes back.
#pragma once

#include <QSqlRecord>
#include <QSqlResult>
#include <bitset>
#include <optional>
#include <string>

#include "qt/forwarding_driver.h"
#include "qt/saved_rows.h"

namespace lumapool::qt {

class ForwardingResult final : public QSqlResult {
 public:
  // With no driver, it can only fail.
  explicit ForwardingResult(ForwardingDriver* owner);
  ~ForwardingResult() override;

  // The borrow is ending. Never waits for the server, unless the borrow is a transaction's.
  void let_go(Borrow& borrow, bool save_rows);
  // The driver is going.
  void orphan();

  [[nodiscard]] QVariant handle() const override;

 private:
  // forwarding_result.cc: letting go of the stock result.
  void detachFromResultSet() override;
  void setNumericalPrecisionPolicy(QSql::NumericalPrecisionPolicy policy) override;
  void setLastError(const QSqlError& error) override;

  void put_away(Borrow& borrow, Waiting waiting);
  // Fails with the gate's refusal, if there is one.
  bool gives_up(Borrow& borrow);

  // forwarding_statements.cc: running statements.
  bool reset(const QString& sql) override;
  bool savePrepare(const QString& sql) override;
  bool prepare(const QString& sql) override { return savePrepare(sql); }
  bool exec() override;
  bool execBatch(bool as_columns) override;
  bool nextResult() override;

  enum class Kept : std::uint8_t { welcome, refused };
  Borrow* begin(const QString& sql, Contact contact = Contact::expected);
  [[nodiscard]] bool can_reuse_on(const Borrow& borrow) const;
  bool end(Borrow& borrow, bool succeeded);
  bool prepare_on(Borrow& borrow, Kept kept);
  bool prepare_for_run(Borrow& borrow, Kept kept);
  bool is_outdated(Borrow& borrow);
  // Except when they are sent, raw data among the bound values may be gone.
  enum class Values : std::uint8_t { unread, sent };
  template <Values Bound = Values::unread, typename Pointer, typename... Args>
  bool forward(Borrow& borrow, Pointer member, const Args&... args);
  template <typename Pointer>
  bool forward_sql(Borrow& borrow, Pointer member);

  // forwarding_rows.cc: reading rows.
  bool fetch(int row) override;
  bool fetchNext() override;
  bool fetchPrevious() override;
  bool fetchFirst() override;
  bool fetchLast() override;
  QVariant data(int column) override;
  bool isNull(int column) override;
  int size() override;
  int numRowsAffected() override;
  [[nodiscard]] QSqlRecord record() const override;
  [[nodiscard]] QVariant lastInsertId() const override;

  template <typename Pointer, typename... Args>
  bool step(Pointer member, int row, Args... args);
  template <typename Call>
  bool step_through_gate(int row, Call call);
  bool step_in_saved_rows(int row);
  void note_end_of_rows();
  void show_position() const;
  void forget_rows();
  [[nodiscard]] bool can_read_stock() const;
  QVariant stock_cell(int column);

  ForwardingDriver* owner_;
  bool has_borrowed_ = false;
  Statement statement_;   // Empty unless the owner has a borrow.
  QString prepared_sql_;  // What exec() runs, on this borrow or a later one.
  QString sql_;           // Of the latest statement,
  std::string utf8_sql_;  // and as the pool takes it.
  Backend driver_kind_ = Backend::other;
  bool relabels_times_ = false;
  Spent spent_{};  // By the latest statement, with all that was done for it.

  SavedRows::Reading reading_;
  mutable QSqlRecord columns_;     // Once someone has asked.
  QSqlRecord column_types_;        // Once a time has been relabelled.
  std::bitset<64> plain_columns_;  // Those whose cells are known to need no look.
  std::optional<SavedRows> saved_;
};

}  // namespace lumapool::qt
