// results_table.cc: prints a result as a table, whose first rows decide the columns' widths.
#include <algorithm>
#include <utility>

#include "cli/results.h"
#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

constexpr std::size_t rows_measured = 1000;
constexpr std::size_t bytes_measured = std::size_t{1} << 20;
// A wider value is printed whole, and pushes the rest of its own row aside.
constexpr std::size_t widest_column = 60;

struct Cell {
  enum class Kind : std::uint8_t { text, number, null, heading };
  std::string text;
  Kind kind = Kind::text;
};
using Line = std::vector<Cell>;

// In quotes where it could be taken for NULL, a blob or other text.
std::string show_text(std::string_view text) {
  const bool is_plain = !text.empty() && text != "NULL" && !text.starts_with("x'") &&
                        !text.starts_with('"') && !text.starts_with(' ') && !text.ends_with(' ') &&
                        printable(text) == text;
  if (is_plain) return std::string(text);
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return '"' + printable(escaped) + '"';
}

Cell cell_of(const Row& row, std::size_t column) {
  switch (row.type(column)) {
    case LUMAPOOL_NULL:
      return {"NULL", Cell::Kind::null};
    case LUMAPOOL_BLOB:
      return {"x'" + hex_of(row, column) + "'"};
    case LUMAPOOL_INTEGER:
    case LUMAPOOL_REAL:
      return {row.get<std::string>(column), Cell::Kind::number};
    default:
      return {show_text(row.get<std::string>(column))};
  }
}

class Table {
 public:
  explicit Table(const std::vector<std::string>& names) : widths_(names.size()) {
    Line headings;
    for (const std::string& name : names)
      headings.push_back({printable(name), Cell::Kind::heading});
    add(std::move(headings));
  }

  void add(Line line) {
    if (has_printed_) return print(line);
    for (std::size_t column = 0; column < line.size(); ++column) {
      const std::string& text = line[column].text;
      widths_[column] = std::clamp(width_of(text), widths_[column], widest_column);
      held_bytes_ += text.size();
    }
    held_.push_back(std::move(line));
    if (held_.size() > rows_measured || held_bytes_ > bytes_measured) print_held();
  }

  void print_held() {
    for (const Line& line : std::exchange(held_, {})) {
      print(line);
      if (!std::exchange(has_printed_, true)) print_rule();
    }
  }

 private:
  void print(const Line& line) const {
    std::string text;
    for (std::size_t column = 0; column < line.size(); ++column) {
      const Cell& cell = line[column];
      const std::string spaces = padding(cell.text, widths_[column]);
      text += column == 0 ? " " : " │ ";
      if (cell.kind == Cell::Kind::number) text += spaces;
      text += cell.kind == Cell::Kind::null      ? styled(stdout, Style::faint, cell.text)
              : cell.kind == Cell::Kind::heading ? styled(stdout, Style::strong, cell.text)
                                                 : cell.text;
      if (cell.kind != Cell::Kind::number && column + 1 < line.size()) text += spaces;
    }
    fmt::print("{}\n", text);
  }

  void print_rule() const {
    std::vector<std::string> parts;
    parts.reserve(widths_.size());
    for (const std::size_t width : widths_) parts.push_back(repeated("─", width + 2));
    fmt::print("{}\n", fmt::join(parts, "┼"));
  }

  std::vector<std::size_t> widths_;
  std::vector<Line> held_;
  std::size_t held_bytes_ = 0;
  bool has_printed_ = false;
};

}  // namespace

void print_table(Rows& rows) {
  Table table(rows.column_names());
  std::int64_t count = 0;
  for (const Row& row : rows) {
    Line line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line.push_back(cell_of(row, column));
    }
    table.add(std::move(line));
    ++count;
  }
  table.print_held();
  fmt::print("({})\n", counted(count, "row"));
}

}  // namespace lumapool::cli
