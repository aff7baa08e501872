// data_sources.h: pools by name, from a TOML file. docs/data-sources.md describes the format.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lumapool/pool.h"

namespace lumapool {

/// Every member may be called from any thread. The pools close when it is destroyed.
class LUMAPOOL_API DataSources {
 public:
  /// Adds what a file cannot say, such as callbacks, to each pool's settings as they are read.
  using Customize = std::function<void(std::string_view name, Config&)>;

  /// Reads and checks the whole file, and opens nothing. A ConfigError gives the file and line.
  explicit DataSources(const std::string& file, Customize customize = {});
  DataSources(const DataSources&) = delete;
  DataSources& operator=(const DataSources&) = delete;
  ~DataSources();

  /// Opens the pool on first use, and throws what its constructor throws; a later call tries again.
  /// Throws ConfigError for an unknown name. The reference lasts as long as this object.
  Pool& get(std::string_view name);

  /// The file's pools, open or not, in sorted order.
  [[nodiscard]] std::vector<std::string> names() const;
  /// What the file says, without opening the pool. Throws ConfigError for an unknown name.
  [[nodiscard]] Config config(std::string_view name) const;

  /// Reads the file again and reconfigures the open pools. A new way to connect is tried first.
  /// Throws ConfigError or ConnectionError, and then nothing has changed. A pool that the file no
  /// longer names is unknown to get(), and goes on working for those who have it.
  void reload();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lumapool
