// query.cc: chooses between a kept statement, a new one and none, and sends the messages.
#include "drivers/postgres/query.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "drivers/common/sql_shape.h"

namespace lumapool::drivers::postgres {
namespace {

constexpr std::size_t most_variants = 4;
constexpr std::size_t most_parameters = 65535;
constexpr std::string_view no_such_statement = "26000";

// Nothing around `? IS NULL` lets the server infer a type, and any will do.
bool is_null_test(std::string_view rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  return std::ranges::any_of(std::array<std::string_view, 2>{"IS NULL", "IS NOT NULL"},
                             [&](std::string_view test) {
                               return rest.size() >= test.size() &&
                                      strncasecmp(rest.data(), test.data(), test.size()) == 0;
                             });
}

// Whether a kept statement failed before it ran, for a reason that preparing it again may cure.
bool is_stale(const ServerFailure& failure) {
  // An inferred type no longer fits its column, operator or function.
  constexpr std::array<std::string_view, 5> mismatches = {"42804", "42846", "42883", "42725",
                                                          "42P08"};
  return failure.kind != LUMAPOOL_ERROR_CONNECTION && !failure.inside_routine &&
         (failure.outdated_plan || failure.sqlstate == no_such_statement ||
          std::ranges::count(mismatches, failure.sqlstate) > 0);
}

}  // namespace

Query::Query(Connection& connection, const lumapool_statement_text& text)
    : connection_(&connection),
      // The server turns these literals into a fixed time when it prepares the statement.
      kept_(text.kept != 0 && connection.can_keep_statements() &&
            !mentions({text.sql, text.size}, {"'now'", "'today", "'tomorrow", "'yesterday"})),
      types_(text.placeholder_count) {
  if (text.placeholder_count > most_parameters) {
    throw Failure(LUMAPOOL_ERROR_USAGE, "PostgreSQL takes at most 65535 parameters in a statement");
  }
  const std::string_view sql(text.sql, text.size);
  std::size_t copied = 0;
  for (const std::size_t offset : std::span(text.placeholders, text.placeholder_count)) {
    untyped_as_.push_back(is_null_test(sql.substr(offset + 1)) ? oid::text : oid::inferred);
    sql_.append(sql.substr(copied, offset - copied));
    // Unlike ?, a $1 joins the word that it touches.
    if (!sql_.ends_with(' ') && !sql_.ends_with('(')) sql_ += ' ';
    sql_.append("$").append(std::to_string(untyped_as_.size()));
    copied = offset + 1;
    if (sql.find_first_not_of(" ,):", copied) == copied) sql_ += ' ';
  }
  sql_.append(sql.substr(copied));
}

Result Query::start(Values values, bool streamed) {
  choose_types(values);
  if (!kept_) return run_unprepared(values, streamed);
  if (!variants_.empty() && !connection_->prepared_names().is_current(variants_.front().id)) {
    retire_variants();
    return run_unprepared(values, streamed);  // The schema may change again before the next run.
  }

  const Variant* variant = variant_for(values);
  if (variant == nullptr) {
    return variants_.size() < most_variants ? prepare_and_run(values, streamed)
                                            : run_unprepared(values, streamed);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].type != LUMAPOOL_NULL && types_[i] == oid::inferred &&
        !is_text(variant->actual[i])) {
      return run_unprepared(values, streamed);
    }
  }
  return run_prepared(*variant, values, streamed);
}

// The unnamed statement is safe to reuse here: the batch's transaction keeps its tables locked.
int Query::add_to_batch(Values values, bool is_first) {
  if (is_first) types_ = untyped_as_;
  bool must_prepare = is_first;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].type == LUMAPOOL_NULL) continue;
    const Oid type = type_for(values[i], connection_->native_handle());
    const Oid wanted = type == oid::inferred ? untyped_as_[i] : type;
    if (wanted == types_[i] || (wanted == oid::int4 && types_[i] == oid::int8)) continue;
    types_[i] = wanted;
    must_prepare = true;
  }
  connection_->parameters().encode(values, types_);
  if (must_prepare) send_prepare("");
  send_execute("");
  return must_prepare ? 2 : 1;
}

// A NULL takes the type of the value before it, so that nullable columns need few variants.
void Query::choose_types(Values values) {
  const std::vector<Oid>& for_null = variants_.empty() ? untyped_as_ : variants_.back().declared;
  for (std::size_t i = 0; i < values.size(); ++i) {
    types_[i] = values[i].type == LUMAPOOL_NULL ? for_null[i]
                                                : type_for(values[i], connection_->native_handle());
    if (types_[i] == oid::inferred) types_[i] = untyped_as_[i];
  }
}

const Query::Variant* Query::variant_for(Values values) const {
  const auto found = std::ranges::find_if(variants_, [&](const Variant& variant) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].type != LUMAPOOL_NULL && types_[i] != variant.declared[i]) return false;
    }
    return true;
  });
  return found == variants_.end() ? nullptr : &*found;
}

Result Query::run_unprepared(Values values, bool streamed) {
  Parameters& parameters = connection_->parameters();
  parameters.encode(values, types_);
  connection_->wire().sent(PQsendQueryParams(connection_->native_handle(), sql_.c_str(),
                                             parameters.count(), types_.data(), parameters.data(),
                                             parameters.sizes(), parameters.formats(), 0));
  return first_result(streamed);
}

Result Query::run_prepared(const Variant& variant, Values values, bool streamed) {
  connection_->parameters().encode(values, variant.actual);
  send_execute(variant.name.c_str(), variant.has_binary_rows);
  try {
    return first_result(streamed);
  } catch (ServerFailure& failure) {
    if (!is_stale(failure)) throw;
    failure.kind = LUMAPOOL_ERROR_STALE;
    if (failure.sqlstate == no_such_statement) connection_->prepared_names().forget_all();
    // One change to a table outdates many statements, and each would abort a transaction.
    connection_->prepared_names().outdate_all();
    throw;
  }
}

Result Query::prepare_and_run(Values values, bool streamed) {
  connection_->parameters().encode(values, types_);
  Wire& wire = connection_->wire();
  PreparedNames& names = connection_->prepared_names();
  const PreparedNames::Id id = names.next();
  Variant variant{.id = id, .name = PreparedNames::name_of(id), .declared = types_, .actual = {}};

  wire.open_pipeline();
  for (const PreparedNames::Id retired : names.retired()) {
    const std::string sql = "DEALLOCATE " + PreparedNames::name_of(retired);
    wire.sent(PQsendQueryParams(wire.handle(), sql.c_str(), 0, {}, {}, {}, {}, 0));
  }
  send_prepare(variant.name.c_str());
  wire.sent(PQsendDescribePrepared(wire.handle(), variant.name.c_str()));
  send_execute(variant.name.c_str());
  wire.close_pipeline();

  read_deallocations();
  wire.next_command();
  names.retire(id);  // It exists now, and must not leak if the description fails.
  const Result description = wire.next_command();
  names.retired().clear();
  for (int i = 0; std::cmp_less(i, types_.size()); ++i) {
    variant.actual.push_back(PQparamtype(description.get(), i));
  }
  variant.has_binary_rows = RowReader::prefers_binary(description.get());
  variants_.push_back(std::move(variant));
  return first_result(streamed);
}

void Query::read_deallocations() {
  PreparedNames& names = connection_->prepared_names();
  try {
    for (auto& retired = names.retired(); !retired.empty(); retired.erase(retired.begin())) {
      connection_->wire().next_command();
    }
  } catch (ServerFailure& failure) {
    if (failure.sqlstate != no_such_statement) throw;
    failure.kind = LUMAPOOL_ERROR_STALE;
    names.forget_all();
    throw;
  }
}

void Query::send_prepare(const char* name) {
  connection_->wire().sent(PQsendPrepare(connection_->native_handle(), name, sql_.c_str(),
                                         static_cast<int>(types_.size()), types_.data()));
}

void Query::send_execute(const char* name, bool binary_rows) {
  const Parameters& parameters = connection_->parameters();
  connection_->wire().sent(
      PQsendQueryPrepared(connection_->native_handle(), name, parameters.count(), parameters.data(),
                          parameters.sizes(), parameters.formats(), binary_rows ? 1 : 0));
}

Result Query::first_result(bool streamed) {
  if (streamed) PQsetSingleRowMode(connection_->native_handle());
  return connection_->wire().next();
}

void Query::retire_variants() {
  for (const Variant& variant : variants_) connection_->prepared_names().retire(variant.id);
  variants_.clear();
}

}  // namespace lumapool::drivers::postgres
