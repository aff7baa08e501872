#include "core/config/file/config_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "core/config/file/names.h"
#include "core/config/file/setting_reader.h"
#include "core/config/small_file.h"
#include "core/plugin/loader.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

// toml++ descends a dotted key by recursion, with no limit of its own.
constexpr int most_dots_on_a_line = 1000;

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file) : file_(file) {}

  [[nodiscard]] NamedConfigs read() const {
    const toml::table root = parse(read_small_file(file_, "the file"));
    constexpr auto sections = std::to_array<std::string_view>({"defaults", "pools"});
    for (const auto& [key, value] : root) {
      if (std::ranges::count(sections, key.str()) == 1) continue;
      fail(line_of(key),
           value.is_table()
               ? fmt::format("there is no table [{}]; the nearest is [{}]", key.str(),
                             nearest(key, sections))
               : fmt::format("{} must stand under [defaults] or [pools.NAME]", key.str()));
    }
    Config defaults;
    if (const toml::node* table = root.get("defaults"))
      apply(as_table(*table, "defaults"), defaults);

    NamedConfigs pools;
    if (const toml::node* table = root.get("pools")) {
      for (const auto& [name, pool] : as_table(*table, "pools")) {
        pools.emplace(name, read_pool(name, pool, defaults));
      }
    }
    if (pools.empty()) fail(1, "there is no pool; each needs a table such as [pools.orders]");
    return pools;
  }

 private:
  [[nodiscard]] toml::table parse(const std::string& text) const {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    while (std::getline(stream, lines.emplace_back())) {
      if (std::ranges::count(lines.back(), '.') > most_dots_on_a_line) {
        fail(lines.size(), fmt::format("a line may have {} dots at most", most_dots_on_a_line));
      }
      if (const std::size_t cr = lines.back().find('\r');
          cr != std::string::npos && cr + 1 < lines.back().size()) {
        fail(lines.size(), "a line ends in CR alone; save the file with LF or CRLF line ends");
      }
    }
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
      std::string_view problem = error.description();
      // The parser quotes what it saw, which may be part of a password.
      const std::string words = folded(lines[line - 1]);
      if (std::ranges::any_of(std::array{"passw", "pwd", "url"}, [&](const char* word) {
            return words.find(word) != std::string::npos;
          })) {
        const std::size_t saw = problem.find(", saw");
        problem = problem.substr(0, saw != std::string_view::npos ? saw : problem.find(" '"));
        fail(line, fmt::format("{}. A value in 'single quotes' is taken as it is", problem));
      }
      fail(line,
           fmt::format("{} (the file must be TOML, in UTF-8, with text and durations in quotes)",
                       problem));
    }
  }

  [[nodiscard]] Config read_pool(const toml::key& name, const toml::node& table,
                                 Config config) const {
    apply(as_table(table, fmt::format("pools.{}", name.str())), config);
    if (config.pool_name.empty()) config.pool_name = name;
    try {
      plugin_name_for(checked(config).url);
    } catch (const ConfigError& error) {
      fail(line_of(name), fmt::format("in [pools.{}], {}", name.str(), error.what()));
    }
    return config;
  }

  void apply(const toml::table& table, Config& config) const {
    std::map<std::string_view, const toml::key*> seen;
    for (const auto& [key, value] : table) {
      try {
        const Setting& setting = setting_named(key);
        if (const auto [earlier, is_new] = seen.emplace(setting.key, &key); !is_new) {
          throw ConfigError(fmt::format("{} is the same setting as {} on line {}", key.str(),
                                        earlier->second->str(), line_of(*earlier->second)));
        }
        read_setting(setting, value, config);
      } catch (const ConfigError& error) {
        fail(line_of(key), error.what());
      }
    }
    // A pool's own way to its password replaces the other way among the defaults.
    const bool has_file = seen.contains("password_file");
    if (has_file != seen.contains("password"))
      (has_file ? config.password : config.password_file).clear();
    if (has_file && !config.password_file.empty()) {
      config.password_file = file_.parent_path() / config.password_file;
    }
  }

  [[nodiscard]] const toml::table& as_table(const toml::node& node, std::string_view name) const {
    if (node.is_table()) return *node.as_table();
    fail(line_of(node),
         fmt::format("{} must be a table, as are [defaults] and [pools.NAME]", name));
  }

  static std::size_t line_of(const auto& item) { return item.source().begin.line; }
  [[noreturn]] void fail(std::size_t line, std::string_view problem) const {
    throw ConfigError(fmt::format("{}:{}: {}", file_.string(), line, problem));
  }

  const std::filesystem::path& file_;
};

}  // namespace

NamedConfigs read_config_file(const std::filesystem::path& file) { return Reader(file).read(); }

}  // namespace lumapool::detail
