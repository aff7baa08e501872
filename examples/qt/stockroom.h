// stockroom.h: a window with a table of stock, sales that run in the background, and a live view of
// the pool. Its own thread never talks to the database, so it stays responsive through an outage.
#pragma once

#include <lumapool/qt.h>

#include <QElapsedTimer>
#include <QLabel>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QStandardItemModel>
#include <QTimer>
#include <QWidget>

class Stockroom : public QWidget {
 public:
  // `config` has a qt+ URL. The window makes and fills the table lumapool_stockroom.
  explicit Stockroom(lumapool::Config config);

  [[nodiscard]] int sales() const { return sales_; }
  [[nodiscard]] int rows() const { return stock_.rowCount(); }
  [[nodiscard]] int ticks() const { return ticks_; }
  [[nodiscard]] lumapool::Stats pool_stats() const { return pool_.stats(); }

 private:
  using Rows = QList<QStringList>;

  lumapool::Config with_log(lumapool::Config config);
  QWidget* make_pool_view();
  void tick();
  void show_pool();
  void show_stock(const Rows& rows);
  void sale_ended(const QFuture<Rows>& sale);

  QStandardItemModel stock_;
  QPlainTextEdit log_;
  QProgressBar active_, idle_, waiting_;
  QLabel totals_;
  QTimer timer_;
  QElapsedTimer since_tick_;
  qint64 longest_pause_ms_ = 0;
  int ticks_ = 0;
  int sales_ = 0;
  int tasks_ = 0;        // Under way.
  lumapool::Pool pool_;  // Last, so that it closes before the log's widget goes.
};
