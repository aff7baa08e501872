// wire.cc: reads libpq's results to the end of a round trip, and turns errors into Failures.
#include "drivers/postgres/wire.h"

#include <poll.h>

#include <string_view>
#include <utility>

#include "drivers/common/backend.h"

namespace lumapool::drivers::postgres {
namespace {

constexpr const char* copy_refusal =
    "COPY FROM STDIN and COPY TO STDOUT need the raw handle, lumapool::postgres::handle; "
    "execute_batch inserts many rows";

std::string_view field(const PGresult* error, char code) {
  const char* text = PQresultErrorField(error, code);
  return text == nullptr ? "" : text;
}

std::string message_of(const PGresult* error, const PGconn* handle) {
  std::string message(field(error, PG_DIAG_MESSAGE_PRIMARY));
  if (message.empty()) {
    message = error == nullptr ? PQerrorMessage(handle) : PQresultErrorMessage(error);
  }
  for (const char code : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT}) {
    if (!field(error, code).empty()) message.append(". ").append(field(error, code));
  }
  message.erase(message.find_last_not_of('\n') + 1);
  return message;
}

}  // namespace

Wire::Wire(Handle handle)
    : handle_(std::move(handle)),
      first_receiver_(PQsetNoticeReceiver(handle_.get(), nullptr, nullptr)) {
  restore_client();
}

bool Wire::is_left_busy() const {
  return PQtransactionStatus(handle()) == PQTRANS_ACTIVE ||
         PQpipelineStatus(handle()) != PQ_PIPELINE_OFF;
}

void Wire::check_idle() const {
  if (is_left_busy()) {
    throw Failure(LUMAPOOL_ERROR_USAGE,
                  "the raw handle has unread results or is in pipeline mode; finish with it first");
  }
}

void Wire::open_pipeline() {
  if (PQenterPipelineMode(handle()) == 0) fail(nullptr);
  pipeline_open_ = true;
  awaiting_ = true;
}

void Wire::close_pipeline() {
  if (std::exchange(pipeline_open_, false) && PQpipelineSync(handle()) == 0) {
    awaiting_ = false;
    fail(nullptr);
  }
}

void Wire::sent(int succeeded) {
  if (succeeded == 0) {
    const Result error(PQmakeEmptyPGresult(handle(), PGRES_FATAL_ERROR));
    finish();
    fail(error.get());
  }
  awaiting_ = true;
}

Result Wire::next() {
  Result result(PQgetResult(handle()));
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_SINGLE_TUPLE || status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK ||
      status == PGRES_EMPTY_QUERY) {
    return result;
  }
  read_to_end(std::move(result));
  fail(nullptr);
}

Result Wire::next_command() {
  Result result = next();
  if (Result surplus{PQgetResult(handle())}) {
    read_to_end(std::move(surplus));
    fail(nullptr);
  }
  return result;
}

std::vector<std::string> Wire::run(const std::string& sql) {
  sent(PQsendQuery(handle(), sql.c_str()));
  await_answer();
  Result result = next();
  while (result && PQresultStatus(result.get()) == PGRES_COMMAND_OK)
    result.reset(PQgetResult(handle()));
  if (result && PQresultStatus(result.get()) != PGRES_TUPLES_OK) {
    read_to_end(std::move(result));
    return {};
  }
  finish();
  std::vector<std::string> row;
  for (int column = 0; PQntuples(result.get()) > 0 && column < PQnfields(result.get()); ++column) {
    row.emplace_back(PQgetvalue(result.get(), 0, column));
  }
  return row;
}

void Wire::restore_client() {
  PQsetNoticeReceiver(handle(), first_receiver_, nullptr);
  drop_notices(handle());
  PQsetErrorVerbosity(handle(), PQERRORS_DEFAULT);
  PQsetErrorContextVisibility(handle(), PQSHOW_CONTEXT_ERRORS);
  PQsetnonblocking(handle(), 0);
  PQuntrace(handle());
  while (PGnotify* notification = PQnotifies(handle())) PQfreemem(notification);
}

// Starts with `result`, if there is one, and throws the first error.
void Wire::read_to_end(Result result) {
  close_pipeline();
  awaiting_ = false;
  const bool pipelined = PQpipelineStatus(handle()) != PQ_PIPELINE_OFF;
  Result error;
  bool copied = false;
  // A null ends each command. Two together mean that nothing more will come.
  for (int nulls = 0; nulls < (pipelined ? 2 : 1); result.reset()) {
    if (!result) result.reset(PQgetResult(handle()));
    nulls = result ? 0 : nulls + 1;
    if (!result) continue;
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_PIPELINE_SYNC) break;
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      abandon_copy(status);
      copied = true;
    }
    if (status == PGRES_FATAL_ERROR && !error) error = std::move(result);
    if (PQstatus(handle()) != CONNECTION_OK) fail(error.get());
  }
  if (pipelined && PQexitPipelineMode(handle()) == 0) fail(error.get());
  if (copied) throw Failure(LUMAPOOL_ERROR_USAGE, copy_refusal);
  if (error) fail(error.get());
}

void Wire::abandon_copy(ExecStatusType direction) {
  if (PQpipelineStatus(handle()) != PQ_PIPELINE_OFF || direction == PGRES_COPY_BOTH) {
    throw Failure(LUMAPOOL_ERROR_CONNECTION, copy_refusal);  // The protocol has no way back.
  }
  if (direction == PGRES_COPY_IN) {
    PQputCopyEnd(handle(), "refused by lumapool");
    return;
  }
  for (char* row = nullptr; PQgetCopyData(handle(), &row, /*async=*/0) > 0;) PQfreemem(row);
}

void Wire::await_answer() {
  constexpr int poll_ms = 50;
  while (deadline_ && PQisBusy(handle()) != 0) {
    if (Clock::now() > *deadline_) {
      throw Failure(LUMAPOOL_ERROR_CONNECTION, "the server did not answer in time after the login");
    }
    pollfd socket{.fd = PQsocket(handle()), .events = POLLIN, .revents = 0};
    if (poll(&socket, 1, poll_ms) > 0 && PQconsumeInput(handle()) == 0) return;
  }
}

void Wire::fail(const PGresult* error) const {
  const std::string_view state = field(error, PG_DIAG_SQLSTATE);
  const std::string message = message_of(error, handle());
  lumapool_error_kind kind = classify(Backend::postgres, state, 0, message);
  if (PQstatus(handle()) != CONNECTION_OK || PQpipelineStatus(handle()) != PQ_PIPELINE_OFF) {
    kind = LUMAPOOL_ERROR_CONNECTION;
  } else if (kind == LUMAPOOL_ERROR_CONNECTION || kind == LUMAPOOL_ERROR_LOGIN ||
             kind == LUMAPOOL_ERROR_STALE) {
    // The server is still there, so the error is about a foreign server. Statement judges
    // staleness, as it knows what it has kept.
    kind = LUMAPOOL_ERROR_STATEMENT;
  }
  ServerFailure failure(kind, message, state);
  failure.inside_routine = !field(error, PG_DIAG_CONTEXT).empty();
  // Unlike the message, the function's name is never translated.
  failure.outdated_plan = field(error, PG_DIAG_SOURCE_FUNCTION) == "RevalidateCachedQuery";
  throw failure;  // NOLINT(misc-throw-by-value-catch-by-reference): it is filled in first.
}

}  // namespace lumapool::drivers::postgres
