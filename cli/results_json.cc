// results_json.cc: prints a result as a JSON array, with one object on each line.
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "cli/results.h"
#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

using Json = nlohmann::json;

// In ASCII, which no terminal acts on.
std::string dump(const Json& value) { return value.dump(-1, ' ', /*ensure_ascii=*/true); }

// As JSON strings. Columns may share a name, but an object's keys may not.
std::vector<std::string> keys_for(const std::vector<std::string>& names) {
  std::vector<std::string> keys;
  const std::set<std::string> own_names(names.begin(), names.end());
  std::set<std::string> taken;
  std::map<std::string, int> latest_suffix;
  for (const std::string& name : names) {
    const std::string stem = is_utf8(name) ? name : printable(name);
    std::string key = stem;
    int& suffix = latest_suffix.try_emplace(stem, 1).first->second;
    while ((key != name && own_names.contains(key)) || !taken.insert(key).second) {
      key = fmt::format("{}_{}", stem, ++suffix);
    }
    keys.push_back(dump(key));
  }
  return keys;
}

// Of any type but an integer.
Json value_of(const Row& row, std::size_t column) {
  switch (row.type(column)) {
    case LUMAPOOL_NULL:
      return nullptr;
    case LUMAPOOL_BOOL:
      return row.get<bool>(column);
    case LUMAPOOL_REAL:
      if (const auto number = row.get<double>(column); std::isfinite(number)) return number;
      return row.get<std::string>(column);
    case LUMAPOOL_BLOB:
      return {{"hex", hex_of(row, column)}};
    default:
      if (auto text = row.get<std::string>(column); is_utf8(text)) return text;
      return {{"text_hex", hex_of(row, column)}};
  }
}

// The commonest values read the same in JSON, and a Json of each would take most of the time.
void append_value(std::string& line, const Row& row, std::size_t column) {
  if (row.type(column) == LUMAPOOL_INTEGER) {
    line += fmt::format_int(row.get<std::int64_t>(column)).c_str();
    return;
  }
  if (row.type(column) == LUMAPOOL_TEXT) {
    const auto text = row.get<std::string_view>(column);
    if (is_plain_ascii(text) && text.find('"') == text.npos && text.find('\\') == text.npos) {
      line.append(1, '"').append(text).append(1, '"');
      return;
    }
  }
  line += dump(value_of(row, column));
}

}  // namespace

void print_json(Rows& rows) {
  const std::vector<std::string> keys = keys_for(rows.column_names());
  bool is_empty = true;
  std::string line;  // An ordered_json would search its keys for each one added.
  for (const Row& row : rows) {
    line = std::exchange(is_empty, false) ? "[\n  {" : ",\n  {";
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (column > 0) line += ',';
      line += keys[column];
      line += ':';
      append_value(line, row, column);
    }
    line += '}';
    write_output(line);
  }
  fmt::print("{}\n", is_empty ? "[]" : "\n]");
}

void print_json_of_changes(std::int64_t rows_changed) {
  fmt::print("{}\n", dump({{"changed", rows_changed}}));
}

}  // namespace lumapool::cli
