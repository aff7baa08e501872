// application.h: keeps the pool's threads clear of a QCoreApplication that is being destroyed.
#pragma once

#include <QObject>

namespace lumapool::drivers::qtsql {

// Lasts for a connect, which loads plugins and translates messages through the application. The
// application's destructor waits briefly for it. Throws Failure if there is no application.
class ApplicationInUse {
 public:
  ApplicationInUse();
  ApplicationInUse(const ApplicationInUse&) = delete;
  ApplicationInUse& operator=(const ApplicationInUse&) = delete;
  ~ApplicationInUse();

  // Puts that wait ahead of the clean-up that a new driver may have registered: QMYSQL's ends its
  // client library.
  void wait_first() const;
};

// Pulls an object that lives in no thread into the calling one, and says whether it did. Once the
// application is gone, objects stay where they are: nobody delivers their events any more.
bool attach(QObject& object);
// Moves an object of the calling thread to no thread, under a parent that attach() deletes.
void detach(QObject& object);

}  // namespace lumapool::drivers::qtsql
