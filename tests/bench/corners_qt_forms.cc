// corners_qt_forms.cc: Qt's three forms on one route, beside a stock QSqlDatabase that stays open.
#include <fmt/format.h>
#include <lumapool/qt.h>

#include <QSqlQuery>
#include <QThreadPool>
#include <deque>
#include <future>
#include <mutex>

#include "tests/bench/corners.h"
#include "tests/bench/corners_qt_client.h"
#include "tests/bench/corners_sql.h"

namespace lumapool::bench {
namespace {

using Task = std::function<std::size_t(const QSqlDatabase&)>;

Task running(std::vector<std::string> texts, std::string parameter = "7") {
  return [texts = std::move(texts), parameter = std::move(parameter),
          turn = std::size_t{0}](const QSqlDatabase& database) mutable {
    return client_on(database)->run_once(texts[turn++ % texts.size()], parameter);
  };
}

Task inserting(int rows) {
  return [notes = QVariantList(rows, QString("note"))](QSqlDatabase database) {
    database.transaction();
    QSqlQuery query(database);
    query.prepare(insert_note);
    query.addBindValue(notes);
    if (!query.execBatch() || !database.commit()) throw std::runtime_error("the batch failed");
    return notes.size();
  };
}

struct SharedDatabase {
  explicit SharedDatabase(const test::Target& route) : listed(route) {}

  ListedDatabase listed;
  QSqlDatabase open = listed.open();
  std::mutex turn;
};

class FormCorners {
 public:
  FormCorners(const Race& race, const test::Target& route)
      : route_(route),
        driver_(qt_driver_of(route)),
        pool_(route.login().as<Config>()),
        stock_(route),
        table_(race, route.name + ", Qt's forms beside an open stock connection", "stock") {
    make_word_tables(pool_);
    while (std::ssize(shared_) < pool_.config().maximum_pool_size) shared_.emplace_back(route);
    qt::install(driver_);
    installed_.emplace(route);
  }
  FormCorners(const FormCorners&) = delete;
  FormCorners& operator=(const FormCorners&) = delete;
  ~FormCorners() {
    installed_.reset();
    qt::uninstall(driver_);
  }

  void add(const std::string& corner, int size, const Task& task, int warm_ups = 0) {
    const Work rivals = [&, task] { return task(open_stock_); };
    const Work scoped = [&, task] { return task(qt::Database(pool_).get()); };
    const Work installed = [&, task] {
      const std::size_t seen = task(installed_->open());
      installed_->close();
      return seen;
    };
    for (int done = 0; done < warm_ups; ++done) {
      scoped();
      installed();
    }
    table_.add("Database, " + corner, size, scoped, rivals);
    table_.add("install, " + corner, size, installed, rivals);
    table_.add(
        "run, " + corner, size, [&, task] { return qt::run(pool_, std::cref(task)).result(); },
        [&] { return on_another_thread(rivals); });
  }

  // The rival's threads share as many connections as Database's pool has.
  void threads(int count, const Task& task) {
    std::atomic<std::size_t> seated = 0;
    const Work on_stock = [&] {
      thread_local SharedDatabase& own = shared_[seated++ % shared_.size()];
      const std::scoped_lock lock(own.turn);
      return task(own.open);
    };
    const Timer rivals = on_threads(count, on_stock);
    const auto scoped = [&] { task(qt::Database(pool_).get()); };
    const auto own = [&]() -> ListedDatabase& {
      thread_local ListedDatabase database(route_);
      return database;
    };
    const auto installed = [&] {
      task(own().open());
      own().close();
    };
    table_.add_timed("Database, one row, threads", count, on_threads(count, scoped), rivals);
    table_.add_timed("install, one row, threads", count, on_threads(count, installed, own), rivals);
    table_.add_timed("run, one row, threads", count,
                     on_threads(count, [&] { qt::run(pool_, task).waitForFinished(); }),
                     on_threads(count, [&] { on_another_thread(on_stock); }));
  }

 private:
  // Unlike QFuture::result(), a std::future never takes the work back to the waiting thread.
  std::size_t on_another_thread(const Work& work) {
    const auto task = std::make_shared<std::packaged_task<std::size_t()>>(std::cref(work));
    threads_.start([task] { (*task)(); });
    return task->get_future().get();
  }

  test::Target route_;
  QString driver_;
  Pool pool_;
  ListedDatabase stock_;
  QSqlDatabase open_stock_ = stock_.open();
  std::deque<SharedDatabase> shared_;
  std::optional<ListedDatabase> installed_;
  QThreadPool threads_;
  CornerTable table_;
};

}  // namespace

void print_qt_forms_table(const Race& race, const test::Target& route) {
  allow_many_connections(route);  // install() sets no cap.
  FormCorners corners(race, route);
  corners.add("one row", 1, running({select_word}));
  corners.add("99 wide rows, columns", 200, running({wide_select(200)}));
  corners.add("long SQL, values", 10'000, running({long_select(10'000)}));
  corners.add("one of many distinct statements", 10'000, running(distinct_selects(10'000)),
              /*warm_ups=*/1'000);
  corners.add(
      "large parameter, bytes", 1'000'000,
      running({"SELECT name FROM word WHERE id = '7' AND name <> ?"}, std::string(1'000'000, 'x')));
  corners.add("batch, rows", 1'000, inserting(1'000));
  corners.threads(1'000, [](const QSqlDatabase& database) {
    return client_on(database)->run_once(select_word, "7");
  });
}

}  // namespace lumapool::bench
