// statement.cc: steps through a statement's results, and reads its command tag.
#include "drivers/postgres/statement.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "drivers/common/sql_shape.h"

namespace lumapool::drivers::postgres {
namespace {

bool tag_is(PGresult* result, std::initializer_list<std::string_view> commands) {
  const std::string_view tag = PQcmdStatus(result);
  return std::ranges::any_of(commands, [&](auto command) { return tag.starts_with(command); });
}

// A COPY's tag is the same in either direction.
std::int64_t rows_changed(PGresult* result, const std::string& sql) {
  const bool counts =
      tag_is(result, {"INSERT", "UPDATE", "DELETE", "MERGE"}) ||
      (tag_is(result, {"COPY"}) && SqlShape(sql, Backend::postgres).counts_changes());
  return counts ? std::strtoll(PQcmdTuples(result), nullptr, 10) : 0;
}

// CREATE TABLE AS and SELECT INTO have the tag of a query, but not its status.
bool changes_schema(PGresult* result) {
  return tag_is(result, {"CREATE", "ALTER", "DROP", "RESET"}) ||
         (PQresultStatus(result) == PGRES_COMMAND_OK && tag_is(result, {"SELECT"}));
}

}  // namespace

Statement::Statement(Connection& connection, const lumapool_statement_text& text)
    : connection_(&connection),
      query_(connection, text),
      calls_set_config_(mentions(query_.sql(), {"set_config"})) {}

void Statement::execute(std::span<const lumapool_value> parameters, lumapool_fetch_mode mode,
                        lumapool_result& result) {
  connection_->wire().check_idle();
  description_ = &result;
  next_row_ = 0;
  first_ = query_.start(parameters, mode == LUMAPOOL_FETCH_STREAM);
  connection_->row_reader().describe(first_.get(), result);
  streaming_ = PQresultStatus(first_.get()) == PGRES_SINGLE_TUPLE;
  if (!streaming_) complete(first_.get());
  // Nobody fetches rows that have no columns.
  while (result.column_count == 0 && streaming_) fetch();
}

const lumapool_value* Statement::fetch() {
  RowReader& reader = connection_->row_reader();
  if (next_row_ < PQntuples(first_.get())) return reader.read(first_.get(), next_row_++);
  if (!streaming_) return nullptr;
  latest_.reset();  // First, so that libpq can use the same memory again.
  latest_ = connection_->wire().next();
  if (PQresultStatus(latest_.get()) == PGRES_SINGLE_TUPLE) return reader.read(latest_.get(), 0);
  streaming_ = false;
  complete(latest_.get());
  return nullptr;
}

void Statement::close_result() {
  streaming_ = false;
  first_.reset();
  latest_.reset();
  connection_->row_reader().release_blobs();
  connection_->wire().finish();
}

std::int64_t Statement::execute_batch(std::span<const lumapool_value> parameters,
                                      std::size_t rows) {
  Wire& wire = connection_->wire();
  std::size_t commands = 0;
  wire.check_idle();
  wire.open_pipeline();
  try {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t width = parameters.size() / rows;
      commands += query_.add_to_batch(parameters.subspan(row * width, width), row == 0);
    }
  } catch (const Failure&) {
    wire.finish();
    throw;
  }
  wire.close_pipeline();
  std::int64_t changed = 0;
  for (; commands > 0; --commands) changed += rows_changed(wire.next_command().get(), query_.sql());
  wire.finish();
  return changed;
}

void Statement::complete(PGresult* last) {
  connection_->wire().finish();
  description_->changed = rows_changed(last, query_.sql());
  if (tag_is(last, {"DISCARD ALL", "DEALLOCATE ALL"})) connection_->prepared_names().forget_all();
  if (tag_is(last, {"COMMIT", "ROLLBACK"})) connection_->note_commit_or_rollback();
  const bool sets = calls_set_config_ || tag_is(last, {"SET"});
  if (changes_schema(last) ||
      (sets && mentions(query_.sql(), {"search_path", "schema", "zone", "style"}))) {
    connection_->note_schema_change();
  }
}

}  // namespace lumapool::drivers::postgres
