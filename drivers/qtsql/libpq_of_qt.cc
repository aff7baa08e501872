// libpq_of_qt.cc: defines the libpq functions that the postgres client calls, as jumps to Qt's.
#include "drivers/qtsql/libpq_of_qt.h"

#include <libpq-fe.h>

#include <mutex>
#include <tuple>
#include <utility>

#include "drivers/qtsql/stock_driver.h"

namespace {

// Where one function is. All of them form a list.
struct Slot {
  explicit Slot(const char* function) : name(function), next(std::exchange(first, this)) {}
  static inline Slot* first = nullptr;
  const char* name;
  Slot* next;
  void* address = nullptr;
};

template <typename Function>
struct Signature;

template <typename Return, typename... Args>
struct Signature<Return(Args...)> {
  using Result = Return;
  template <std::size_t Index>
  using Argument = std::tuple_element_t<Index, std::tuple<Args...>>;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define ARGUMENTS_1(f, each) each(f, 0)
#define ARGUMENTS_2(f, each) ARGUMENTS_1(f, each), each(f, 1)
#define ARGUMENTS_3(f, each) ARGUMENTS_2(f, each), each(f, 2)
#define ARGUMENTS_4(f, each) ARGUMENTS_3(f, each), each(f, 3)
#define ARGUMENTS_5(f, each) ARGUMENTS_4(f, each), each(f, 4)
#define ARGUMENTS_6(f, each) ARGUMENTS_5(f, each), each(f, 5)
#define ARGUMENTS_7(f, each) ARGUMENTS_6(f, each), each(f, 6)
#define ARGUMENTS_8(f, each) ARGUMENTS_7(f, each), each(f, 7)
#define DECLARE(f, index) Signature<decltype(f)>::Argument<index> argument_##index
#define PASS(f, index) argument_##index
#define FORWARD(f, count)                                                                   \
  static Slot slot_of_##f(#f);                                                              \
  Signature<decltype(f)>::Result f(ARGUMENTS_##count(f, DECLARE)) {                         \
    return reinterpret_cast<decltype(&f)>(slot_of_##f.address)(ARGUMENTS_##count(f, PASS)); \
  }

FORWARD(PQbackendPID, 1)
FORWARD(PQbinaryTuples, 1)
FORWARD(PQcancel, 3)
FORWARD(PQclear, 1)
FORWARD(PQcmdStatus, 1)
FORWARD(PQcmdTuples, 1)
FORWARD(PQconsumeInput, 1)
FORWARD(PQenterPipelineMode, 1)
FORWARD(PQerrorMessage, 1)
FORWARD(PQexitPipelineMode, 1)
FORWARD(PQfname, 2)
FORWARD(PQfreeCancel, 1)
FORWARD(PQfreemem, 1)
FORWARD(PQftype, 2)
FORWARD(PQgetCancel, 1)
FORWARD(PQgetCopyData, 3)
FORWARD(PQgetResult, 1)
FORWARD(PQgetisnull, 3)
FORWARD(PQgetlength, 3)
FORWARD(PQgetvalue, 3)
FORWARD(PQisBusy, 1)
FORWARD(PQmakeEmptyPGresult, 2)
FORWARD(PQnfields, 1)
FORWARD(PQnotifies, 1)
FORWARD(PQntuples, 1)
FORWARD(PQparameterStatus, 2)
FORWARD(PQparamtype, 2)
FORWARD(PQpipelineStatus, 1)
FORWARD(PQpipelineSync, 1)
FORWARD(PQputCopyEnd, 2)
FORWARD(PQresultErrorField, 2)
FORWARD(PQresultErrorMessage, 1)
FORWARD(PQresultStatus, 1)
FORWARD(PQsendDescribePrepared, 2)
FORWARD(PQsendPrepare, 5)
FORWARD(PQsendQuery, 2)
FORWARD(PQsendQueryParams, 8)
FORWARD(PQsendQueryPrepared, 7)
FORWARD(PQsetNoticeReceiver, 3)
FORWARD(PQsetSingleRowMode, 1)
FORWARD(PQsetnonblocking, 2)
FORWARD(PQsocket, 1)
FORWARD(PQstatus, 1)
FORWARD(PQtransactionStatus, 1)
FORWARD(PQunescapeBytea, 2)
FORWARD(PQuntrace, 1)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

// Qt's driver owns the connection.
void PQfinish(PGconn* /*handle*/) {}

namespace lumapool::drivers::qtsql {

void use_libpq_of(const QSqlDriver& driver) {
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  for (Slot* slot = Slot::first; slot != nullptr; slot = slot->next) {
    if (slot->address == nullptr) slot->address = client_function(driver, slot->name);
    if (slot->address == nullptr) fail_for_lack_of(slot->name);
  }
}

}  // namespace lumapool::drivers::qtsql
