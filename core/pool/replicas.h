// replicas.h: lends connections to those of a pool's servers that are replicas, in turn.
// Each server gets a pool of its own, when a transaction first asks for a replica.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <source_location>
#include <string>
#include <vector>

#include "core/pool/engine.h"

namespace lumapool::detail {

class Replicas {
 public:
  explicit Replicas(Engine& primary) : primary_(primary) {}

  // Empty if no replica is healthy.
  Lease borrow(std::source_location where);

  void follow_settings();
  void set_suspended(bool suspended);
  void close(TimePoint deadline) noexcept;
  [[nodiscard]] std::vector<std::shared_ptr<Engine>> engines() const;

 private:
  struct Replica;
  using List = std::vector<std::shared_ptr<Replica>>;

  List usable();
  List rebuild();

  Engine& primary_;
  std::atomic<std::size_t> turn_{0};

  mutable std::mutex mutex_;
  List replicas_;
  bool suspended_ = false;
  bool closed_ = false;
};

}  // namespace lumapool::detail
