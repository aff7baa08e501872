#include "core/platform/shared_object.h"

#include <dlfcn.h>

#include <cstdlib>
#include <system_error>

namespace lumapool::detail {
namespace {

// Found as the library loads: its path may be relative, and the program may change directory.
[[maybe_unused]] const std::filesystem::path& folder_at_load = own_folder();

}  // namespace

Symbol load_symbol(const std::filesystem::path& file, const char* name) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message per thread.
  if (library == nullptr) return {.load_error = dlerror()};
  return {.address = dlsym(library, name)};
}

const std::filesystem::path& own_folder() {
  static const auto* const folder = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&own_folder), &self);
    std::error_code ignored;
    return new std::filesystem::path(
        std::filesystem::canonical(self.dli_fname, ignored).parent_path());
  }();
  return *folder;
}

const char* trusted_environment(const char* name) { return secure_getenv(name); }

}  // namespace lumapool::detail
