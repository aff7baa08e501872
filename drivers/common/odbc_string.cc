// odbc_string.cc: reads and writes ODBC connection strings.
#include "drivers/common/odbc_string.h"

#include <algorithm>

#include "drivers/common/failure.h"

namespace lumapool::drivers {
namespace {

constexpr std::string_view blanks = " \t\r\n";

[[noreturn]] void refuse(const std::string& fault) {
  throw Failure(LUMAPOOL_ERROR_CONFIG,
                "the ODBC connection string " + fault +
                    ". Give a DSN's name, or keyword=value pairs joined by semicolons. A value "
                    "that holds a semicolon goes in braces, with each } doubled.");
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool same_keyword(std::string_view one, std::string_view other) {
  constexpr auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(one, other, {}, lower, lower);
}

// psqlODBC percent-decodes a password outside braces, and turns its + into a space.
bool is_password(std::string_view keyword) {
  return same_keyword(keyword, "PWD") || same_keyword(keyword, "Password");
}

// Some drivers take braces as part of a value, so they are used only where they are needed.
bool needs_braces(std::string_view value) {
  return value.find_first_of(";{}") != std::string_view::npos || trimmed(value) != value;
}

// Takes a value and its semicolon off the front of `text`.
std::string_view take_plain(std::string_view& text) {
  const std::string_view value = text.substr(0, text.find(';'));
  text.remove_prefix(std::min(value.size() + 1, text.size()));
  return trimmed(value);
}

std::string take_braced(std::string_view& text) {
  std::string value;
  while (true) {
    const std::size_t brace = text.find('}', 1);
    if (brace == std::string_view::npos) refuse("has a { with no }");
    value += text.substr(1, brace - 1);
    text.remove_prefix(brace + 1);
    if (!text.starts_with('}')) break;
    value += '}';
  }
  if (!take_plain(text).empty()) refuse("has text after a closing }");
  return value;
}

std::string in_braces(std::string_view value) {
  std::string text = "{";
  for (const char c : value) text.append(c == '}' ? 2 : 1, c);
  return text + '}';
}

}  // namespace

OdbcString::OdbcString(std::string_view target, std::string_view username,
                       std::string_view password) {
  target = trimmed(target);
  if (target.empty()) refuse("is empty");
  if (target.find_first_of("=;") == std::string_view::npos) {
    set("DSN", target);
  } else {
    parse(target);
  }
  if (!username.empty()) {
    erase("User");
    erase("Username");
    set("UID", username);
  }
  if (!password.empty()) {
    erase("Password");
    set("PWD", password);
  }
}

void OdbcString::parse(std::string_view text) {
  while (!(text = trimmed(text)).empty()) {
    const std::size_t end = text.find_first_of("=;");
    const std::string_view keyword = trimmed(text.substr(0, end));
    if (text.starts_with(';')) {
      text.remove_prefix(1);
      continue;
    }
    if (keyword.empty() || end == std::string_view::npos || text[end] == ';') {
      refuse("has a part that is not keyword=value");
    }
    text = trimmed(text.substr(end + 1));
    const bool braced = text.starts_with('{');
    std::string value = braced ? take_braced(text) : std::string(take_plain(text));
    // ODBC says that the first of a repeated keyword counts, but drivers differ.
    if (!find(keyword)) attributes_.push_back({std::string(keyword), std::move(value), braced});
  }
}

std::optional<std::string> OdbcString::find(std::string_view keyword) const {
  for (const Attribute& attribute : attributes_) {
    if (same_keyword(attribute.keyword, keyword)) return attribute.value;
  }
  return std::nullopt;
}

void OdbcString::set(std::string_view keyword, std::string_view value) {
  erase(keyword);
  attributes_.push_back(
      {std::string(keyword), std::string(value), is_password(keyword) || needs_braces(value)});
}

void OdbcString::erase(std::string_view keyword) {
  std::erase_if(attributes_, [&](const Attribute& attribute) {
    return same_keyword(attribute.keyword, keyword);
  });
}

std::string OdbcString::text() const {
  std::string text;
  for (const auto& [keyword, value, braced] : attributes_) {
    text += (text.empty() ? "" : ";") + keyword + '=' + (braced ? in_braces(value) : value);
  }
  return text;
}

}  // namespace lumapool::drivers
