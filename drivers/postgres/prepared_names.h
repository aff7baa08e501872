// prepared_names.h: the names of a connection's prepared statements, and which are still good.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lumapool::drivers::postgres {

class PreparedNames {
 public:
  using Id = std::uint64_t;

  static std::string name_of(Id id) { return "lumapool_" + std::to_string(id); }

  Id next() { return ++last_; }
  [[nodiscard]] bool is_current(Id id) const { return id > outdated_; }

  // Every statement so far may have another meaning now.
  void outdate_all() { outdated_ = last_; }
  // The server has dropped every statement so far.
  void forget_all() {
    outdated_ = forgotten_ = last_;
    retired_.clear();
  }

  // The statement is deallocated along with the next prepare, which costs no round trip.
  void retire(Id id) {
    if (id > forgotten_) retired_.push_back(id);
  }
  std::vector<Id>& retired() { return retired_; }

 private:
  Id last_ = 0;
  Id outdated_ = 0;
  Id forgotten_ = 0;
  std::vector<Id> retired_;
};

}  // namespace lumapool::drivers::postgres
