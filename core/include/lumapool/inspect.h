// inspect.h: for tools that show and diagnose a set-up, as the lumapool command does.
// Any thread may call these, on a lease or Config that no other is using.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lumapool/pool.h"

namespace lumapool::inspect {

struct ShownSetting {
  std::string key;
  std::string value;  ///< As people write it, with *** for any secret.
  bool is_default = false;
};

/// The settings that a pool would run with. Throws ConfigError if it would refuse them.
LUMAPOOL_API Config effective(Config config);
/// Every setting but the callbacks, in the order of docs/settings.md.
LUMAPOOL_API std::vector<ShownSetting> settings(const Config& config);
/// Has the effect of the line `key = 'value'` in a data sources file. A list gets that one item.
/// Throws ConfigError.
LUMAPOOL_API void set(Config& config, std::string_view key, std::string_view value);

/// "1500ms", "30s", "10min"
LUMAPOOL_API std::string show(std::chrono::milliseconds duration);
/// The URL with *** for each password in it.
LUMAPOOL_API std::string without_passwords(std::string_view url);
/// The message with *** for each password that `url` holds.
LUMAPOOL_API std::string without_passwords(std::string message, std::string_view url);

struct Plugin {
  /// What it can reach, such as {"DSN", "shop", "PostgreSQL Unicode"}.
  struct Item {
    std::string kind;
    std::string name;
    std::string detail;
  };

  std::string name{};
  std::string file{};
  std::string problem{};  ///< Why it cannot be used, if so.
  std::vector<Item> inventory{};
};

/// In the order in which they are searched.
LUMAPOOL_API std::vector<std::string> plugin_folders();
/// Loads every plugin in those folders. One that cannot be loaded has a `problem`.
LUMAPOOL_API std::vector<Plugin> plugins();

struct Server {
  std::string product{};  ///< "PostgreSQL 15.4"
  /// These two are empty where the plugin cannot tell.
  std::optional<bool> refuses_writes{};
  std::optional<std::chrono::milliseconds> idle_limit{};  ///< Zero is no limit.
};

/// Validates the connection as the pool would, and asks its server about itself. Throws as a verb.
LUMAPOOL_API Server server(Lease& lease);
/// Whether a transaction is open, however it began. Sends nothing. Throws UsageError if the lease
/// is empty.
LUMAPOOL_API bool in_transaction(const Lease& lease);

}  // namespace lumapool::inspect
