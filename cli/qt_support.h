// qt_support.h: keeps a QCoreApplication for the qtsql plugin, in a program that does not link Qt.
#pragma once

#include <lumapool/config.h>

#include <memory>

namespace lumapool::cli {

class QtSupport {
 public:
  // Loads Qt if one of the URLs needs it, or throws ConfigError. It must outlive the pools.
  explicit QtSupport(const Config& config);

 private:
  std::shared_ptr<void> application_;
};

}  // namespace lumapool::cli
