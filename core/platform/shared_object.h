// shared_object.h: loads shared objects, for good.
#pragma once

#include <filesystem>
#include <string>

namespace lumapool::detail {

struct Symbol {
  void* address = nullptr;
  std::string load_error{};  // Empty if the file loaded, whether or not it has the symbol.
};

Symbol load_symbol(const std::filesystem::path& file, const char* name);

// The folder of the file that holds this code.
const std::filesystem::path& own_folder();

// Null if it is unset, or if the program runs with privileges that its caller lacks.
const char* trusted_environment(const char* name);

}  // namespace lumapool::detail
