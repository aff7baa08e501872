// inspect.cc: shows tools the settings table, the loader and a connection's server.
#include "lumapool/inspect.h"

#include <algorithm>
#include <memory>

#include "core/config/file/setting_reader.h"
#include "core/config/secrets.h"
#include "core/config/settings.h"
#include "core/plugin/loader.h"
#include "core/pool/chores.h"
#include "core/pool/loan.h"
#include "core/sql/numbers.h"

namespace lumapool::inspect {
namespace {

void add_item(void* items, const char* kind, const char* name, const char* detail) {
  const auto text = [](const char* part) { return part != nullptr ? part : ""; };
  static_cast<std::vector<Plugin::Item>*>(items)->push_back({text(kind), text(name), text(detail)});
}

void load(Plugin& plugin) {
  try {
    const lumapool_driver driver = detail::load_plugin_file(plugin.file);
    if (driver.inventory != nullptr) driver.inventory(add_item, &plugin.inventory);
  } catch (const ConfigError& error) {
    plugin.problem = error.what();
  }
}

std::optional<std::int64_t> ask_number(detail::Executor& executor, const char* sql) {
  if (sql == nullptr) return std::nullopt;
  return detail::parse_number<std::int64_t>(executor.run_own(sql).value_or(""));
}

}  // namespace

Config effective(Config config) {
  config = detail::checked(std::move(config));
  config.server_role = detail::wanted_role(config);
  detail::plugin_name_for(config.url);
  for (const std::string& url : config.failover_urls) detail::plugin_name_for(url);
  return config;
}

std::vector<ShownSetting> settings(const Config& config) {
  const Config defaults;
  std::vector<ShownSetting> shown;
  for (const detail::Setting& setting : detail::all_settings()) {
    const std::string value = detail::show_value(setting, config);
    shown.push_back(
        {std::string(setting.key), value, value == detail::show_value(setting, defaults)});
  }
  return shown;
}

void set(Config& config, std::string_view key, std::string_view value) {
  const detail::Setting& setting = detail::setting_named(key);
  const toml::value<std::string> text(value);
  if (std::holds_alternative<std::vector<std::string> Config::*>(setting.field)) {
    detail::read_setting(setting, toml::array(text), config);
  } else {
    detail::read_setting(setting, text, config);
  }
  if (setting.key == "password") config.password_file.clear();
  if (setting.key == "password_file") config.password.clear();
}

std::string show(std::chrono::milliseconds duration) { return detail::show_duration(duration); }

std::string without_passwords(std::string_view url) { return detail::hide_passwords(url); }

std::string without_passwords(std::string message, std::string_view url) {
  return detail::hide_passwords(std::move(message), url, {});
}

std::vector<std::string> plugin_folders() {
  const auto folders = detail::plugin_folders();
  return {folders.begin(), folders.end()};
}

std::vector<Plugin> plugins() {
  std::vector<Plugin> found;
  for (const std::filesystem::path& folder : detail::plugin_folders()) {
    for (const std::filesystem::path& file : detail::plugin_files_in(folder)) {
      Plugin plugin{.name = file.stem(), .file = file};
      const auto earlier = std::ranges::find(found, plugin.name, &Plugin::name);
      if (earlier == found.end()) {
        load(plugin);
      } else {
        plugin.problem = "hidden by " + earlier->file;
      }
      found.push_back(std::move(plugin));
    }
  }
  return found;
}

Server server(Lease& lease) {
  const auto facts = std::make_shared<Server>();
  detail::connection_of(lease).control([facts](detail::Executor& executor) {
    detail::run_test_query(executor);
    const lumapool_connection_info& info = executor.link().info();
    if (info.product != nullptr) facts->product = info.product;
    if (const auto flag = ask_number(executor, info.is_replica_sql)) {
      facts->refuses_writes = *flag != 0;
    }
    if (const auto limit = ask_number(executor, info.idle_limit_sql)) {
      facts->idle_limit.emplace(*limit);
    }
  });
  return *facts;
}

bool in_transaction(const Lease& lease) {
  const detail::Connection& connection = detail::connection_of(lease);
  return !connection.link().is_lost() && connection.executor().footprint().in_transaction();
}

}  // namespace lumapool::inspect
