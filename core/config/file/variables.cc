#include "core/config/file/variables.h"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>

#include "core/config/secrets.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

struct Reference {
  std::string_view whole;
  std::string name;
  std::optional<std::string_view> fallback{};
};

// `text` starts with "${", and has a "}".
std::optional<Reference> leading_reference(std::string_view text) {
  const std::size_t end = text.find_first_not_of(name_letters, 2);
  const std::string_view name = text.substr(2, end - 2);
  if (name.empty() || (name[0] >= '0' && name[0] <= '9')) return std::nullopt;
  if (text[end] == '}') return Reference{text.substr(0, end + 1), std::string(name)};
  if (!text.substr(end).starts_with(":-")) return std::nullopt;
  const std::size_t close = text.find('}', end);
  return Reference{text.substr(0, close + 1), std::string(name),
                   text.substr(end + 2, close - end - 2)};
}

std::string_view value_of(const Reference& reference) {
  const char* value = std::getenv(reference.name.c_str());  // NOLINT(concurrency-mt-unsafe)
  if (reference.fallback && (value == nullptr || *value == '\0')) return *reference.fallback;
  if (value != nullptr) return value;
  throw ConfigError(fmt::format("the environment variable {} is not set", reference.name));
}

}  // namespace

std::string expand_variables(std::string_view text, bool is_url) {
  const std::string without_passwords = is_url ? hide_passwords(text) : "";
  const std::size_t last_close = text.rfind('}');
  std::string expanded;
  std::size_t done = 0;
  for (std::size_t at = 0; last_close != none && (at = text.find("${", at)) < last_close;) {
    const std::optional<Reference> reference = leading_reference(text.substr(at));
    if (!reference) {
      at += 2;
      continue;
    }
    expanded += text.substr(done, at - done);
    if (at > done && text[at - 1] == '$') {
      expanded += reference->whole.substr(1);
    } else {
      const std::string_view value = value_of(*reference);
      if (is_url && value.find_first_of("@/?#%&;{} ") != none &&
          without_passwords.find(reference->whole) == none) {
        throw ConfigError(fmt::format(
            "the password in {0} has characters that mean something in a URL; take it out of the "
            "URL, and write password = \"${{{0}}}\"",
            reference->name));
      }
      expanded += value;
    }
    done = at += reference->whole.size();
  }
  return expanded.append(text.substr(done));
}

}  // namespace lumapool::detail
