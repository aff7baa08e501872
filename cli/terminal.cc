// terminal.cc: escapes and measures text with utf8proc, whatever the locale.
#include "cli/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace lumapool::cli {
namespace {

constexpr std::int32_t stray_byte = -1;

// Calls visit(code point or stray_byte, its bytes).
template <typename Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    std::int32_t code = stray_byte;
    const auto length = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()),
                                         std::ssize(text), &code);
    const std::string_view bytes = text.substr(0, length > 0 ? length : 1);
    visit(length > 0 ? code : stray_byte, bytes);
    text.remove_prefix(bytes.size());
  }
}

bool needs_escape(std::int32_t code) {
  if (code == 0x200c || code == 0x200d) return false;  // Joiners, in Persian and in emoji.
  const utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

std::string escape(std::int32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return code <= 0xffff ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr ? value : "";
}

[[noreturn]] void output_failed() {
  throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for_each_character(text, [&](std::int32_t code, std::string_view bytes) {
    if (code == stray_byte) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    } else if (needs_escape(code)) {
      shown += escape(code);
    } else {
      shown += bytes;
    }
  });
  return shown;
}

bool is_utf8(std::string_view text) {
  bool valid = true;
  for_each_character(text,
                     [&](std::int32_t code, std::string_view) { valid &= code != stray_byte; });
  return valid;
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  for_each_character(
      text, [&](std::int32_t code, std::string_view) { width += utf8proc_charwidth(code); });
  return width;
}

std::string padding(std::string_view text, std::size_t width) {
  return repeated(" ", width - std::min(width, width_of(text)));
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && environment("TERM") != "dumb";
}

std::size_t terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string wrapped(std::FILE* stream, std::string text, std::size_t indent) {
  if (!is_terminal(stream)) return text;
  const std::size_t width = std::max(terminal_width(stream), 2 * indent) - indent;
  for (std::size_t start = 0; text.size() - start > width;) {
    std::size_t space = text.rfind(' ', start + width);
    if (space == std::string::npos || space <= start) space = text.find(' ', start + width);
    if (space == std::string::npos) break;
    text.replace(space, 1, '\n' + repeated(" ", indent));
    start = space + 1 + indent;
  }
  return text;
}

std::string styled(std::FILE* stream, Style style, std::string_view text) {
  static const bool on_output = is_terminal(stdout);  // Asked once: a table styles many cells.
  const bool wanted =
      (stream == stdout ? on_output : is_terminal(stream)) && environment("NO_COLOR").empty();
  return wanted ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text)
                : std::string(text);
}

std::string show_seconds(double seconds) {
  if (seconds < 10e-6) return fmt::format("{:.1f} µs", seconds * 1e6);
  if (seconds < 1e-3) return fmt::format("{:.0f} µs", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.1f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string read_input() {
  std::string text;
  std::array<char, BUFSIZ> block{};
  while (std::feof(stdin) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), stdin));
    if (std::ferror(stdin) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot read standard input");
    }
  }
  return text;
}

void write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size()) output_failed();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) output_failed();
}

}  // namespace lumapool::cli
