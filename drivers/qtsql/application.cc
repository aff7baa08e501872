// application.cc: follows the application's life, and moves objects between threads during it.
#include "drivers/qtsql/application.h"

#include <QCoreApplication>
#include <QThread>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "drivers/common/failure.h"
#include "drivers/qtsql/fork_lock.h"

namespace lumapool::drivers::qtsql {
namespace {

// A connect that takes longer has met a silent server, and must not hold up the exit.
constexpr std::chrono::milliseconds longest_wait{250};

struct Life {
  std::shared_mutex mutex;  // Guards the rest. Shared while a move sends its events.
  std::condition_variable_any connect_ended;
  bool running = false;
  int connects = 0;
};

// The parent of an object that lives in no thread. One that listens has a parent of another kind.
class Carrier final : public QObject {};

// Never destroyed, as a static pool may close after this library's statics have gone.
Life& life() {
  static Life& instance = *new Life;
  return instance;
}

std::shared_mutex& life_mutex() { return life().mutex; }
void lock_life_for_forks() { lock_for_forks<life_mutex>(); }
Q_CONSTRUCTOR_FUNCTION(lock_life_for_forks)

void application_ends() {
  std::unique_lock lock(life().mutex);
  life().running = false;
  life().connect_ended.wait_for(lock, longest_wait, [] { return life().connects == 0; });
}

void application_runs() {
  const std::scoped_lock lock(life().mutex);
  life().running = true;
  qAddPostRoutine(application_ends);
}

// Runs at once if the application exists when this library is loaded.
Q_COREAPP_STARTUP_FUNCTION(application_runs)

}  // namespace

ApplicationInUse::ApplicationInUse() {
  const std::scoped_lock lock(life().mutex);
  if (!life().running) {
    throw Failure(LUMAPOOL_ERROR_CONFIG,
                  "Qt's SQL drivers need a QCoreApplication, and there is none; create it before "
                  "the pool opens a connection");
  }
  ++life().connects;
}

ApplicationInUse::~ApplicationInUse() {
  const std::scoped_lock lock(life().mutex);
  --life().connects;
  life().connect_ended.notify_all();
}

void ApplicationInUse::wait_first() const {
  const std::scoped_lock lock(life().mutex);
  if (!life().running) return;
  qRemovePostRoutine(application_ends);
  qAddPostRoutine(application_ends);  // The latest runs first.
}

// The object travels as the child of a carrier. A thread that runs no event loop keeps a record of
// each object moved into it, which goes only if that object is destroyed there.
bool attach(QObject& object) {
  const std::shared_lock lock(life().mutex);
  if (!life().running || object.thread() != nullptr) return false;
  const std::unique_ptr<QObject> carrier(dynamic_cast<Carrier*>(object.parent()));
  if (!carrier) return false;
  carrier->moveToThread(QThread::currentThread());
  object.setParent(nullptr);
  return true;
}

void detach(QObject& object) {
  const std::shared_lock lock(life().mutex);
  if (!life().running) return;
  object.setParent(new Carrier);
  object.parent()->moveToThread(nullptr);
}

}  // namespace lumapool::drivers::qtsql
