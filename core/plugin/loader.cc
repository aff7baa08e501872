#include "core/plugin/loader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <sstream>
#include <system_error>

#include "core/platform/shared_object.h"
#include "lumapool/errors.h"

namespace lumapool::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* entry_point = "lumapool_driver_entry";

bool has_required_calls(const lumapool_driver& driver) {
  const auto all = [](auto... member) { return ((member != nullptr) && ...); };
  return all(driver.name, driver.connect, driver.disconnect, driver.prepare, driver.finalize,
             driver.execute, driver.fetch, driver.close_result, driver.begin, driver.commit,
             driver.rollback);
}

std::string describe_folder(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::path& file : plugin_files_in(folder)) names.push_back(file.filename());
  if (!names.empty()) return fmt::format("{} (has {})", folder.string(), fmt::join(names, ", "));
  std::error_code ignored;
  return folder.string() +
         (fs::is_directory(folder, ignored) ? " (has none)" : " (no such folder)");
}

}  // namespace

std::string plugin_name_for(std::string_view url) {
  const std::size_t end =
      url.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-_");
  if (end == 0 || end == std::string_view::npos || url[end] != ':') {
    // The text is not quoted: where a password stands in it is anyone's guess.
    throw ConfigError(
        "url has no scheme, but must start with one, such as sqlite:, odbc:, postgresql://, "
        "mariadb:// or qt+psql://");
  }
  std::string scheme(url.substr(0, end));
  if (scheme == "jdbc") throw ConfigError("url starts with \"jdbc:\", but must come without that");
  if (scheme.starts_with("qt+")) return "qtsql";
  if (scheme == "postgresql") return "postgres";
  if (scheme == "mysql") return "mariadb";
  return scheme;
}

std::vector<fs::path> plugin_folders() {
  std::vector<fs::path> folders;
  if (const char* list = trusted_environment("LUMAPOOL_DRIVER_PATH")) {
    std::istringstream parts(list);
    for (std::string part; std::getline(parts, part, ':');) {
      if (!part.empty()) folders.emplace_back(part);  // Empty does not mean the current folder.
    }
  }
  if (!own_folder().empty()) folders.push_back(own_folder() / "lumapool/drivers");
  return folders;
}

std::vector<fs::path> plugin_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    if (file.path().extension() == ".so") files.push_back(file.path());
  }
  std::ranges::sort(files);
  return files;
}

lumapool_driver load_plugin_file(const fs::path& file) {
  const auto problem = [&](const std::string& what) {
    return ConfigError(fmt::format("{} {}", file.string(), what));
  };
  const Symbol entry = load_symbol(file, entry_point);
  if (!entry.load_error.empty()) throw problem("cannot be loaded as a plugin: " + entry.load_error);
  if (entry.address == nullptr) {
    throw problem(fmt::format("is not a lumapool plugin: it does not export {}", entry_point));
  }
  const lumapool_driver* table =
      reinterpret_cast<decltype(&lumapool_driver_entry)>(entry.address)();
  if (table == nullptr) throw problem("is a plugin that gave no function table");
  if (table->abi_version != LUMAPOOL_DRIVER_ABI_VERSION) {
    throw problem(fmt::format("is a plugin for driver ABI version {}, but this library needs {}",
                              table->abi_version, LUMAPOOL_DRIVER_ABI_VERSION));
  }
  lumapool_driver driver{};
  std::memcpy(&driver, table, std::min<std::size_t>(table->struct_size, sizeof driver));
  if (!has_required_calls(driver)) {
    throw problem(fmt::format("is a plugin whose table of {} bytes lacks a required function",
                              table->struct_size));
  }
  return driver;
}

lumapool_driver load_plugin(const std::string& name) {
  std::vector<std::string> searched;
  for (const fs::path& folder : plugin_folders()) {
    const fs::path file = folder / (name + ".so");
    std::error_code ignored;
    if (fs::exists(file, ignored)) return load_plugin_file(file);
    searched.push_back(describe_folder(folder));
  }
  throw ConfigError(
      fmt::format("no plugin '{0}' for this url: {0}.so is not in {1}. Check the url's scheme, "
                  "install the plugin, or add its folder to LUMAPOOL_DRIVER_PATH",
                  name, fmt::join(searched, " or ")));
}

}  // namespace lumapool::detail
