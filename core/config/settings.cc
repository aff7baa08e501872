// settings.cc: checks and shows a setting's value, by its type.
#include "core/config/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "core/config/secrets.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

using std::chrono::milliseconds;
using Texts = std::vector<std::string>;

constexpr int largest_number = 1'000'000;
constexpr milliseconds longest_duration = std::chrono::days(36'500);

template <typename T>
concept Choice = std::is_enum_v<T>;

// For each type of setting: show() its value, and say what it allows() and whether it fits().

std::string show(const std::string& text, const Setting& setting) {
  if (setting.shown == Setting::Shown::masked) return text.empty() ? "" : "***";
  std::string shown = setting.shown == Setting::Shown::plainly ? text : hide_passwords(text);
  std::ranges::replace(shown, '\0', '?');
  return shown;
}
std::string allows(const std::string& /*text*/, const Setting& /*setting*/) {
  return "text without a NUL";
}
bool fits(const std::string& text, const Setting& /*setting*/) {
  return text.find('\0') == std::string::npos;
}

std::string show(const Texts& texts, const Setting& setting) {
  Texts shown;
  for (const std::string& text : texts) shown.push_back(show(text, setting));
  return fmt::format("[{}]", fmt::join(shown, ", "));
}
std::string allows(const Texts& /*texts*/, const Setting& /*setting*/) {
  return "a list of texts, none empty";
}
bool fits(const Texts& texts, const Setting& setting) {
  return std::ranges::all_of(
      texts, [&](const std::string& text) { return !text.empty() && fits(text, setting); });
}

std::string show(bool flag, const Setting& /*setting*/) { return flag ? "true" : "false"; }
std::string allows(bool /*flag*/, const Setting& /*setting*/) { return "true or false"; }
bool fits(bool /*flag*/, const Setting& /*setting*/) { return true; }

std::string show(int number, const Setting& /*setting*/) { return std::to_string(number); }
std::string allows(int /*number*/, const Setting& setting) {
  return fmt::format("{} to {}", setting.least, largest_number);
}
bool fits(int number, const Setting& setting) {
  return number >= setting.least && number <= largest_number;
}

std::string show(milliseconds length, const Setting& /*setting*/) { return show_duration(length); }
std::string allows(milliseconds /*length*/, const Setting& setting) {
  return show_duration(milliseconds(setting.least)) + " to 100 years";
}
bool fits(milliseconds length, const Setting& setting) {
  return length.count() >= setting.least && length <= longest_duration;
}

bool fits(Choice auto choice, const Setting& /*setting*/) {
  return static_cast<std::size_t>(choice) < choice_names(choice).size();
}
std::string show(Choice auto choice, const Setting& setting) {
  const auto index = static_cast<std::size_t>(choice);
  return fits(choice, setting) ? std::string(choice_names(choice)[index]) : std::to_string(index);
}
std::string allows(Choice auto choice, const Setting& /*setting*/) {
  return fmt::format("one of {}", fmt::join(choice_names(choice), ", "));
}

}  // namespace

std::string show_duration(milliseconds duration) {
  using Unit = std::pair<std::int64_t, std::string_view>;
  const std::int64_t count = duration.count();
  if (count == 0) return "0";
  for (const auto& [length, name] : {Unit{3'600'000, "h"}, Unit{60'000, "min"}, Unit{1000, "s"}}) {
    if (count % length == 0) return fmt::format("{}{}", count / length, name);
  }
  return fmt::format("{}ms", count);
}

std::string show_value(const Setting& setting, const Config& config) {
  return std::visit([&](auto field) { return show(config.*field, setting); }, setting.field);
}

std::string show_allowed(const Setting& setting) {
  const Config any;
  return std::visit([&](auto field) { return allows(any.*field, setting); }, setting.field);
}

void check_setting(const Setting& setting, const Config& config) {
  if (std::visit([&](auto field) { return fits(config.*field, setting); }, setting.field)) return;
  throw ConfigError(fmt::format("{} is {}, but must be {}", setting.key,
                                show_value(setting, config), show_allowed(setting)));
}

Config checked(Config config) {
  for (const Setting& setting : all_settings()) check_setting(setting, config);
  if (config.url.empty()) {
    throw ConfigError("url is empty, but must name a database, as in \"sqlite:shop.db\"");
  }
  if (config.minimum_idle > config.maximum_pool_size) {
    throw ConfigError(fmt::format("minimum_idle is {}, but must be 0 to maximum_pool_size ({})",
                                  config.minimum_idle, config.maximum_pool_size));
  }
  if (!config.password.empty() && !config.password_file.empty()) {
    throw ConfigError("password and password_file are both set, but only one may be");
  }
  return config;
}

ServerRole wanted_role(const Config& config) {
  if (config.server_role != ServerRole::automatic) return config.server_role;
  return config.failover_urls.empty() ? ServerRole::any : ServerRole::primary;
}

bool needs_new_connections(const Config& before, const Config& after) {
  return std::ranges::any_of(all_settings(), [&](const Setting& setting) {
    return setting.reconnects &&
           std::visit([&](auto field) { return before.*field != after.*field; }, setting.field);
  });
}

}  // namespace lumapool::detail
