// link.h: a driver's open connection, as a C++ object.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "core/platform/socket.h"
#include "lumapool/config.h"
#include "lumapool/driver.h"

namespace lumapool::detail {

// One URL of one pool, with its plugin.
class Source {
 public:
  Source(std::string url, const lumapool_driver& driver);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] const lumapool_driver& driver() const { return driver_; }
  [[nodiscard]] void* shared() const { return shared_; }
  // The client library has now set up all that this URL needs.
  void note_connect(bool succeeded) const;

 private:
  std::string url_;
  lumapool_driver driver_;
  void* shared_;
  mutable std::atomic<bool> has_failed_{false};
  mutable std::atomic<bool> has_succeeded_{false};
};

// A lumapool_error that is cheap to make: most calls never write to it.
struct DriverError : lumapool_error {
  DriverError() {  // NOLINT(cppcoreguidelines-pro-type-member-init)
    kind = LUMAPOOL_ERROR_STATEMENT;
    vendor_code = 0;
    sqlstate[0] = '\0';
    message[0] = '\0';
  }

  [[nodiscard]] std::string text() const;
  // Throws the Error of its kind.
  [[noreturn]] void raise(const std::string& what) const;
};

// Its constructor connects and its destructor disconnects, so both belong on a worker.
class Link {
 public:
  Link(std::shared_ptr<const Source> source, const Config& config);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  [[nodiscard]] const lumapool_driver& driver() const { return source_->driver(); }
  [[nodiscard]] lumapool_connection* handle() const { return handle_; }
  [[nodiscard]] const lumapool_connection_info& info() const { return info_; }
  [[nodiscard]] bool has(std::uint32_t trait) const { return (info_.traits & trait) != 0; }
  [[nodiscard]] const std::shared_ptr<const Socket>& socket() const { return socket_; }
  [[nodiscard]] lumapool_transaction_state transaction_state() const;

  // The rest may be called from any thread.

  // Once lost, it is only ever closed.
  [[nodiscard]] bool is_lost() const noexcept { return lost_.load(std::memory_order_relaxed); }
  // Marks it lost and, if it has a socket, ends the call that is blocked on it.
  void cut() noexcept;
  // May block.
  void cancel() const;

 private:
  std::shared_ptr<const Source> source_;
  lumapool_connection* handle_ = nullptr;
  lumapool_connection_info info_{};
  std::shared_ptr<const Socket> socket_;
  std::atomic<bool> lost_{false};
};

}  // namespace lumapool::detail
