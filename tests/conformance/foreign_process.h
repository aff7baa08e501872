// foreign_process.h: puts the whole process in Germany for a while.
#pragma once

#include <locale>
#include <optional>
#include <string>

namespace lumapool::conformance {

/// While it lives, C and C++ write 1234.5 as 1.234,5, and local time is Central European.
class ForeignProcess {
 public:
  ForeignProcess();
  ForeignProcess(const ForeignProcess&) = delete;
  ForeignProcess& operator=(const ForeignProcess&) = delete;
  ~ForeignProcess();

 private:
  std::string c_locale_;
  std::locale cpp_locale_;
  std::optional<std::string> zone_;
};

}  // namespace lumapool::conformance
