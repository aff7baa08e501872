// drivers.cc: `lumapool drivers`. Lists the plugins, and what each can reach.
#include <fmt/format.h>
#include <lumapool/inspect.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

using Entry = std::pair<std::string, std::string>;

void print_section(const std::string& title, const std::vector<Entry>& entries) {
  std::size_t width = 0;
  for (const auto& [name, detail] : entries) width = std::max(width, width_of(printable(name)));
  fmt::print("{}\n", styled(stdout, Style::strong, printable(title)));
  if (entries.empty()) fmt::print("  none\n");
  for (const auto& [name, detail] : entries) {
    const std::string shown = printable(name);
    fmt::print("  {}{}  {}\n", shown, padding(shown, width), printable(detail));
  }
}

}  // namespace

void list_drivers() {
  std::vector<Entry> plugins;
  std::vector<inspect::Plugin::Item> items;
  // Listed even when empty, as that may be the answer that the user came for.
  std::vector<std::string> kinds{"ODBC driver", "DSN", "Qt driver"};
  for (const inspect::Plugin& plugin : inspect::plugins()) {
    plugins.emplace_back(plugin.name,
                         plugin.problem.empty() ? plugin.file : "unusable: " + plugin.problem);
    for (const inspect::Plugin::Item& item : plugin.inventory) {
      items.push_back(item);
      if (std::ranges::count(kinds, item.kind) == 0) kinds.push_back(item.kind);
    }
  }
  print_section("Plugins", plugins);
  for (const std::string& kind : kinds) {
    std::vector<Entry> entries;
    for (const inspect::Plugin::Item& item : items) {
      if (item.kind == kind) entries.emplace_back(item.name, item.detail);
    }
    fmt::print("\n");
    print_section(kind + "s", entries);
  }
  fmt::print("\nPlugins are looked for in {}.\n",
             printable(fmt::to_string(fmt::join(inspect::plugin_folders(), ", then in "))));
}

}  // namespace lumapool::cli
