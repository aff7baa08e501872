// fork_lock.h: keeps a forked child from waiting for a lock that only its parent can release.
#pragma once

#include <pthread.h>

#include <memory>

namespace lumapool::drivers::qtsql {

// From now on a fork waits for the mutex, so its holder must not want another that is treated so.
// The child gets a new one, as a shared mutex can be unlocked only by the thread that locked it.
template <auto MutexOf>
void lock_for_forks() {
  pthread_atfork([] { MutexOf().lock(); }, [] { MutexOf().unlock(); },
                 [] { std::construct_at(&MutexOf()); });
}

}  // namespace lumapool::drivers::qtsql
