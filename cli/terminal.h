// terminal.h: puts text from anywhere on a terminal, as text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace lumapool::cli {

// Has a backslash escape for each character that a terminal would act on or hide, and for each
// byte that is not UTF-8.
std::string printable(std::string_view text);
bool is_utf8(std::string_view text);
// Whether it has only ASCII's visible characters and spaces, as most values do.
inline bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

// The columns that printable text takes.
std::size_t width_of(std::string_view text);
// The spaces that bring it to `width`.
std::string padding(std::string_view text, std::size_t width);
std::string repeated(std::string_view text, std::size_t times);

bool is_terminal(std::FILE* stream);
// 80 if the stream is no terminal.
std::size_t terminal_width(std::FILE* stream);
// For a terminal, breaks printable text between words. Each of its lines starts at `indent`.
std::string wrapped(std::FILE* stream, std::string text, std::size_t indent);

enum class Style : std::uint8_t { strong = 1, faint = 2, bad = 31, good = 32, accent = 36 };
// Plain unless the stream is a terminal and NO_COLOR is unset.
std::string styled(std::FILE* stream, Style style, std::string_view text);

// "85 µs", "1.2 ms", "3.40 s"
std::string show_seconds(double seconds);
// "1 row", "2 rows"
std::string counted(std::int64_t count, std::string_view noun);

// To its end. Throws if it cannot be read.
std::string read_input();
// Both throw if standard output has not taken everything.
void write_output(std::string_view text);
void flush_output();

}  // namespace lumapool::cli
