// stockroom.cc: lays the window out, and runs its queries through lumapool::qt::run.
#include "examples/qt/stockroom.h"

#include <QFormLayout>
#include <QFutureWatcher>
#include <QGridLayout>
#include <QGroupBox>
#include <QHeaderView>
#include <QRandomGenerator>
#include <QSqlError>
#include <QSqlQuery>
#include <QTableView>
#include <QTime>
#include <algorithm>
#include <stdexcept>

namespace {

constexpr int most_tasks = 10;
const QStringList items{"Anchor bolt", "Cable tie", "Hex nut", "Hinge",
                        "Rivet",       "Spring",    "Washer",  "Wood screw"};

QSqlQuery checked(const QSqlDatabase& db, const QString& sql, const QVariantList& values = {}) {
  QSqlQuery query(db);
  const bool prepared = query.prepare(sql);
  for (const QVariant& value : values) query.addBindValue(value);
  if (!prepared || !query.exec()) throw std::runtime_error(query.lastError().text().toStdString());
  return query;
}

void set_up(lumapool::Lease& lease) {
  lease.execute(
      "CREATE TABLE IF NOT EXISTS lumapool_stockroom (name VARCHAR(40) PRIMARY KEY, stock INTEGER, "
      "sold INTEGER)");
  for (const QString& item : items) {
    lease.execute(
        "INSERT INTO lumapool_stockroom SELECT ?, 5000, 0"
        " WHERE NOT EXISTS (SELECT 1 FROM lumapool_stockroom WHERE name = ?)",
        item.toStdString(), item.toStdString());
  }
}

// A sale, and the stock after it.
QList<QStringList> sell(const QSqlDatabase& db) {
  const QString& item = items[QRandomGenerator::global()->bounded(items.size())];
  checked(db, "UPDATE lumapool_stockroom SET stock = stock - 1, sold = sold + 1 WHERE name = ?",
          {item});
  QSqlQuery query = checked(db, "SELECT name, stock, sold FROM lumapool_stockroom ORDER BY name");
  QList<QStringList> rows;
  while (query.next()) {
    rows.append({query.value(0).toString(), query.value(1).toString(), query.value(2).toString()});
  }
  return rows;
}

}  // namespace

Stockroom::Stockroom(lumapool::Config config) : pool_(with_log(std::move(config))) {
  setWindowTitle("Stockroom");
  lumapool::Lease lease = pool_.acquire();  // Once, before the window shows.
  set_up(lease);

  stock_.setHorizontalHeaderLabels({"Item", "In stock", "Sold"});
  auto* table = new QTableView;
  table->setModel(&stock_);
  table->setEditTriggers(QTableView::NoEditTriggers);
  table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  table->verticalHeader()->hide();
  log_.setReadOnly(true);
  log_.setMaximumBlockCount(200);

  auto* layout = new QGridLayout(this);
  layout->addWidget(table, 0, 0);
  layout->addWidget(make_pool_view(), 0, 1);
  layout->addWidget(&log_, 1, 0, 1, 2);
  layout->setRowStretch(0, 2);
  layout->setRowStretch(1, 1);
  layout->setColumnStretch(0, 1);
  layout->setColumnStretch(1, 1);
  resize(820, 440);

  connect(&timer_, &QTimer::timeout, this, &Stockroom::tick);
  timer_.start(20);
}

// The pool logs on its own thread.
lumapool::Config Stockroom::with_log(lumapool::Config config) {
  config.on_log = [this](lumapool::LogLevel level, std::string_view line) {
    if (level == lumapool::LogLevel::debug) return;
    const QString text = QTime::currentTime().toString("hh:mm:ss.zzz  ") +
                         QString::fromUtf8(line).section(u'\n', 0, 0);
    QMetaObject::invokeMethod(&log_, "appendPlainText", Q_ARG(QString, text));
  };
  return config;
}

QWidget* Stockroom::make_pool_view() {
  auto* box = new QGroupBox("Pool");
  auto* form = new QFormLayout(box);
  for (const auto& [label, bar] : {std::pair("Active", &active_), std::pair("Idle", &idle_),
                                   std::pair("Waiting", &waiting_)}) {
    bar->setRange(0, std::max(most_tasks, pool_.config().maximum_pool_size));
    bar->setFormat("%v");
    form->addRow(label, bar);
  }
  form->addRow(&totals_);
  return box;
}

void Stockroom::tick() {
  if (ticks_++ > 0) longest_pause_ms_ = std::max(longest_pause_ms_, since_tick_.elapsed());
  since_tick_.start();
  show_pool();
  if (tasks_ == most_tasks) return;
  ++tasks_;
  auto* watcher = new QFutureWatcher<Rows>(this);
  connect(watcher, &QFutureWatcherBase::finished, this, [this, watcher] {
    sale_ended(watcher->future());
    watcher->deleteLater();
  });
  watcher->setFuture(lumapool::qt::run(pool_, sell));
}

void Stockroom::sale_ended(const QFuture<Rows>& sale) {
  --tasks_;
  try {
    show_stock(sale.result());
  } catch (const std::exception& error) {
    log_.appendPlainText(QString(error.what()).section(u'\n', 0, 0));
  }
}

void Stockroom::show_pool() {
  const lumapool::Stats stats = pool_.stats();
  active_.setValue(stats.active);
  idle_.setValue(stats.idle);
  waiting_.setValue(stats.waiting);
  totals_.setText(
      QString("%1 borrows\n%2 connections opened, %3 closed\nLongest gap between frames: %4 ms")
          .arg(stats.acquired)
          .arg(stats.opened)
          .arg(stats.closed)
          .arg(longest_pause_ms_));
}

void Stockroom::show_stock(const Rows& rows) {
  ++sales_;
  for (int row = 0; row < rows.size(); ++row) {
    for (int column = 0; column < rows[row].size(); ++column) {
      stock_.setItem(row, column, new QStandardItem(rows[row][column]));
    }
  }
}
