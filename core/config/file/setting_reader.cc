#include "core/config/file/setting_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>
#include <utility>

#include "core/config/file/names.h"
#include "core/config/file/variables.h"
#include "core/sql/numbers.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

using std::chrono::milliseconds;
using NameAnd = std::pair<std::string_view, std::string_view>;

// Keys that people bring from HikariCP and other clients.
constexpr auto keys_of_others = std::to_array<NameAnd>({
    {"autocommit", "connections are always lent in autocommit; use pool.transaction"},
    {"initializationfailtimeout", "set lazy = true to start without the database"},
    {"driverclassname", "the url's scheme picks the driver"},
    {"datasourceclassname", "the url's scheme picks the driver"},
    {"catalog", "name the database in the url"},
    {"database", "name the database in the url"},
    {"dbname", "name the database in the url"},
    {"host", "name the host in the url"},
    {"port", "name the port in the url"},
    {"driver", "the url's scheme picks the driver"},
    {"dsn", "write url = \"odbc:DSN=name\""},
    {"sslmode", "give TLS options in the url"},
    {"allowpoolsuspension", "every pool can be suspended"},
    {"registermbeans", "use lumapool::metrics"},
});

constexpr auto milliseconds_per_unit =
    std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                        {"ms", 1},
                                                        {"s", 1e3},
                                                        {"sec", 1e3},
                                                        {"m", 60e3},
                                                        {"min", 60e3},
                                                        {"h", 3'600e3},
                                                        {"d", 86'400e3}});

// Each read() is false if the value is not of the setting's type. Any type may come as a string,
// since that is the only place for a variable.

bool read(const toml::node& node, const Setting& setting, std::string& text) {
  if (!node.is_string()) return false;
  text =
      expand_variables(node.as_string()->get(), setting.shown == Setting::Shown::without_passwords);
  return true;
}

std::string spelling(const toml::node& node) {
  if (node.is_string()) return expand_variables(node.as_string()->get(), false);
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::relaxed_float_precision);
  return text.str();
}

bool read(const toml::node& node, const Setting& setting, std::vector<std::string>& texts) {
  if (!node.is_array()) return false;
  texts.clear();
  return std::ranges::all_of(*node.as_array(), [&](const toml::node& item) {
    return read(item, setting, texts.emplace_back());
  });
}

bool read(const toml::node& node, const Setting& /*setting*/, bool& flag) {
  const std::string word = folded(spelling(node));
  flag = word == "true";
  return flag || word == "false";
}

bool read(const toml::node& node, const Setting& /*setting*/, int& number) {
  const std::optional<int> parsed =
      node.is_number() ? node.value<int>() : parse_number<int>(spelling(node));
  number = parsed.value_or(0);
  return parsed.has_value();
}

bool read(const toml::node& node, const Setting& /*setting*/, milliseconds& length) {
  std::optional<double> count = node.value<double>();
  if (node.is_string()) {
    const std::string text = spelling(node);
    const std::size_t digits = std::min(text.find_first_not_of("-.0123456789"), text.size());
    const auto* unit = std::ranges::find(milliseconds_per_unit, folded(text.substr(digits)),
                                         &std::pair<std::string_view, double>::first);
    count = parse_number<double>(text.substr(0, digits));
    if (!count || unit == milliseconds_per_unit.end()) return false;
    *count *= unit->second;
  }
  if (!count || !(std::abs(*count) < 0x1p53) || std::abs(*count - std::round(*count)) > 1e-6)
    return false;
  length = milliseconds(std::llround(*count));
  return true;
}

template <typename Choice>
  requires std::is_enum_v<Choice>
bool read(const toml::node& node, const Setting& /*setting*/, Choice& choice) {
  const std::string word = folded(spelling(node));
  const auto names = choice_names(choice);
  const auto found = std::ranges::find_if(names, [&](std::string_view name) {
    return word == folded(name) || word == "transaction" + folded(name);  // As JDBC spells them.
  });
  choice = static_cast<Choice>(found - names.begin());
  return found != names.end();
}

std::string how_to_write(const Setting& setting) {
  if (std::holds_alternative<std::string Config::*>(setting.field)) return "a string, in quotes";
  if (std::holds_alternative<milliseconds Config::*>(setting.field)) {
    return R"(whole milliseconds, or a duration such as "500ms", "30s", "10min" or "2h")";
  }
  return show_allowed(setting);
}

}  // namespace

const Setting& setting_named(std::string_view key) {
  std::string wanted = folded(key);
  if (wanted == "jdbcurl") wanted = "url";
  std::vector<std::string_view> keys;
  for (const Setting& setting : all_settings()) {
    if (folded(setting.key) == wanted) return setting;
    keys.push_back(setting.key);
  }
  if (const auto* known = std::ranges::find(keys_of_others, wanted, &NameAnd::first);
      known != keys_of_others.end()) {
    throw ConfigError(fmt::format("there is no setting {}: {}", key, known->second));
  }
  throw ConfigError(
      fmt::format("there is no setting {}; the nearest is {}", key, nearest(key, keys)));
}

void read_setting(const Setting& setting, const toml::node& value, Config& config) {
  if (!std::visit([&](auto field) { return read(value, setting, config.*field); }, setting.field)) {
    const bool may_show = setting.shown == Setting::Shown::plainly && value.is_value();
    throw ConfigError(fmt::format("{} {}must be {}", setting.key,
                                  may_show ? fmt::format("is {}, but ", spelling(value)) : "",
                                  how_to_write(setting)));
  }
  if (config.url.starts_with("jdbc:")) config.url.erase(0, 5);
  check_setting(setting, config);
}

}  // namespace lumapool::detail
