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

  void set(Kind new_kind, std::string_view printable_text) {
    kind = new_kind;
    text = printable_text;
    width = is_plain_ascii(text) ? text.size() : width_of(text);
  }

  std::string text;
  std::size_t width = 0;
  Kind kind = Kind::text;
};
using Line = std::vector<Cell>;

// Whether it could be taken for NULL, a blob or other text.
bool needs_quotes(std::string_view text) {
  return text.empty() || text == "NULL" || text.starts_with("x'") || text.starts_with('"') ||
         text.starts_with(' ') || text.ends_with(' ') ||
         !(is_plain_ascii(text) || printable(text) == text);
}

std::string in_quotes(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return '"' + printable(escaped) + '"';
}

void fill(Cell& cell, const Row& row, std::size_t column) {
  switch (row.type(column)) {
    case LUMAPOOL_NULL:
      return cell.set(Cell::Kind::null, "NULL");
    case LUMAPOOL_BLOB:
      return cell.set(Cell::Kind::text, "x'" + hex_of(row, column) + "'");
    case LUMAPOOL_INTEGER:
      return cell.set(Cell::Kind::number, fmt::format_int(row.get<std::int64_t>(column)).c_str());
    case LUMAPOOL_REAL:
      return cell.set(Cell::Kind::number, row.get<std::string>(column));
    case LUMAPOOL_BOOL:
      return cell.set(Cell::Kind::text, row.get<std::string>(column));
    default:
      const auto text = row.get<std::string_view>(column);
      return cell.set(Cell::Kind::text, needs_quotes(text) ? in_quotes(text) : text);
  }
}

class Table {
 public:
  explicit Table(const std::vector<std::string>& names) : widths_(names.size()) {
    Line headings(names.size());
    for (std::size_t column = 0; column < names.size(); ++column) {
      headings[column].set(Cell::Kind::heading, printable(names[column]));
    }
    add(headings);
  }

  void add(const Line& line) {
    if (has_printed_) return print(line);
    for (std::size_t column = 0; column < line.size(); ++column) {
      widths_[column] = std::clamp(line[column].width, widths_[column], widest_column);
      held_bytes_ += line[column].text.size();
    }
    held_.push_back(line);
    if (held_.size() > rows_measured || held_bytes_ > bytes_measured) print_held();
  }

  void print_held() {
    for (const Line& line : std::exchange(held_, {})) {
      print(line);
      if (!std::exchange(has_printed_, true)) print_rule();
    }
  }

 private:
  void print(const Line& line) {
    text_.clear();
    for (std::size_t column = 0; column < line.size(); ++column) {
      const Cell& cell = line[column];
      const std::size_t spaces = widths_[column] - std::min(widths_[column], cell.width);
      text_ += column == 0 ? " " : " │ ";
      if (cell.kind == Cell::Kind::number) text_.append(spaces, ' ');
      if (cell.kind == Cell::Kind::null) {
        text_ += styled(stdout, Style::faint, cell.text);
      } else if (cell.kind == Cell::Kind::heading) {
        text_ += styled(stdout, Style::strong, cell.text);
      } else {
        text_ += cell.text;
      }
      if (cell.kind != Cell::Kind::number && column + 1 < line.size()) text_.append(spaces, ' ');
    }
    text_ += '\n';
    write_output(text_);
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
  std::string text_;
  bool has_printed_ = false;
};

}  // namespace

void print_table(Rows& rows) {
  const std::vector<std::string> names = rows.column_names();
  Table table(names);
  Line line(names.size());
  std::int64_t count = 0;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < line.size(); ++column) fill(line[column], row, column);
    table.add(line);
    ++count;
  }
  table.print_held();
  fmt::print("({})\n", counted(count, "row"));
}

}  // namespace lumapool::cli
