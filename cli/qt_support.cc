// qt_support.cc: finds qt_application.so above a plugin folder, and starts it.
#include "cli/qt_support.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <lumapool/inspect.h>

#include <algorithm>
#include <filesystem>

#include "cli/target.h"

namespace lumapool::cli {
namespace {

std::filesystem::path find_module() {
  std::vector<std::string> tried;
  for (const std::filesystem::path folder : inspect::plugin_folders()) {
    tried.push_back((folder / "../qt_application.so").lexically_normal());
    if (std::error_code ignored; std::filesystem::exists(tried.back(), ignored)) {
      return std::filesystem::absolute(tried.back());
    }
  }
  throw ConfigError(
      fmt::format("Qt support cannot be loaded: there is no {}", fmt::join(tried, " or ")));
}

template <typename Pointer>
Pointer* loaded(void* address) {
  if (address != nullptr) return reinterpret_cast<Pointer*>(address);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message per thread.
  throw ConfigError(fmt::format("Qt support cannot be loaded: {}", dlerror()));
}

}  // namespace

QtSupport::QtSupport(const Config& config) {
  const auto needs_qt = [](const std::string& url) { return url.starts_with("qt+"); };
  if (std::ranges::none_of(urls_of(config), needs_qt)) return;
  void* library = loaded<void>(dlopen(find_module().c_str(), RTLD_NOW));
  auto* start = loaded<void*()>(dlsym(library, "lumapool_start_qt"));
  auto* stop = loaded<void(void*)>(dlsym(library, "lumapool_stop_qt"));
  application_.reset(start(), stop);
}

}  // namespace lumapool::cli
