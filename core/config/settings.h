// settings.h: the table of settings, which drives checking, display, files and the manual.
// Their defaults are Config's own initializers.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lumapool/config.h"

namespace lumapool::detail {

struct Setting {
  enum class Shown : std::uint8_t { plainly, without_passwords, masked };
  using Field = std::variant<std::string Config::*, std::vector<std::string> Config::*,
                             bool Config::*, int Config::*, std::chrono::milliseconds Config::*,
                             Isolation Config::*, Reset Config::*, ServerRole Config::*>;

  std::string_view key;
  Field field;
  int least = 0;  // For a number, or a duration in milliseconds.
  Shown shown = Shown::plainly;
  bool reconnects = false;  // Changing it on a running pool replaces the connections.
  std::string_view help;
};

std::span<const Setting> all_settings();

// Each choice's name, at the index of its value.
std::span<const std::string_view> choice_names(Isolation);
std::span<const std::string_view> choice_names(Reset);
std::span<const std::string_view> choice_names(ServerRole);

// The value as people write it, with no secret in it.
std::string show_value(const Setting& setting, const Config& config);
// "1 to 1000000"
std::string show_allowed(const Setting& setting);
// "1500ms", "30s", "10min"
std::string show_duration(std::chrono::milliseconds duration);

// Throws a ConfigError that names the setting, its value and what is allowed.
void check_setting(const Setting& setting, const Config& config);
// Checks them all, and against each other.
Config checked(Config config);

// Never automatic.
ServerRole wanted_role(const Config& config);

bool needs_new_connections(const Config& before, const Config& after);

}  // namespace lumapool::detail
