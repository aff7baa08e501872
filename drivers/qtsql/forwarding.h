// forwarding.h: defines a client library's functions as jumps into the copy that Qt has loaded.
//
// So this plugin runs the other plugins' code and links none of their libraries: a program that
// uses only QSQLITE never loads libpq, and one that uses QPSQL has just the copy that Qt was built
// with.
#pragma once

#include <QSqlDriver>
#include <cstddef>
#include <mutex>
#include <tuple>
#include <utility>

#include "drivers/qtsql/stock_driver.h"

namespace lumapool::drivers::qtsql {

// Functions that are found together. Its constructor is constant, so it precedes its slots.
class Forwarded {
 public:
  // Where one of them is.
  struct Slot {
    Slot(Forwarded& group, const char* function)
        : name(function), next(std::exchange(group.first_, this)) {}
    const char* name;
    Slot* next;
    void* address = nullptr;
  };

  // From now on they are those of this driver. Returns the name of one that it lacks, or null.
  const char* find_in(const QSqlDriver& driver) {
    const std::scoped_lock lock(creation_mutex());
    for (Slot* slot = first_; slot != nullptr; slot = slot->next) {
      if (slot->address != nullptr) continue;
      void* found = client_function(driver, slot->name);
      if (found == nullptr) return slot->name;
      slot->address = found;
    }
    return nullptr;
  }

  // The same, but throws Failure.
  void require_of(const QSqlDriver& driver) {
    if (const char* missing = find_in(driver)) fail_for_lack_of(missing);
  }

 private:
  Slot* first_ = nullptr;
};

template <typename Function>
struct PartsOf;

template <typename Return, typename... Args>
struct PartsOf<Return(Args...)> {
  using Result = Return;
  template <std::size_t Index>
  using Argument = std::tuple_element_t<Index, std::tuple<Args...>>;
};

}  // namespace lumapool::drivers::qtsql

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ARGUMENTS_1(f, each) each(f, 0)
#define ARGUMENTS_2(f, each) ARGUMENTS_1(f, each), each(f, 1)
#define ARGUMENTS_3(f, each) ARGUMENTS_2(f, each), each(f, 2)
#define ARGUMENTS_4(f, each) ARGUMENTS_3(f, each), each(f, 3)
#define ARGUMENTS_5(f, each) ARGUMENTS_4(f, each), each(f, 4)
#define ARGUMENTS_6(f, each) ARGUMENTS_5(f, each), each(f, 5)
#define ARGUMENTS_7(f, each) ARGUMENTS_6(f, each), each(f, 6)
#define ARGUMENTS_8(f, each) ARGUMENTS_7(f, each), each(f, 7)
#define ARGUMENTS_9(f, each) ARGUMENTS_8(f, each), each(f, 8)
#define ARGUMENTS_10(f, each) ARGUMENTS_9(f, each), each(f, 9)
#define PARTS_OF(f) lumapool::drivers::qtsql::PartsOf<decltype(f)>
#define DECLARE(f, index) PARTS_OF(f)::Argument<index> argument_##index
#define PASS(f, index) argument_##index

// Adds the function `f` to a group, and names the library's own definition of it.
#define SLOT_FOR(group, f) static lumapool::drivers::qtsql::Forwarded::Slot slot_of_##f(group, #f);
#define REAL(f) reinterpret_cast<decltype(&f)>(slot_of_##f.address)

// Defines `f`, which a header has declared with `count` parameters, as a call of the real one.
#define FORWARD(group, f, count)                         \
  SLOT_FOR(group, f)                                     \
  PARTS_OF(f)::Result f(ARGUMENTS_##count(f, DECLARE)) { \
    return REAL(f)(ARGUMENTS_##count(f, PASS));          \
  }
// NOLINTEND(bugprone-macro-parentheses)
