// exit.h: keeps workers out of client libraries that the process is tearing down.
//
// OpenSSL and others free their state in exit handlers, which may run while a pool is still open.
#pragma once

namespace lumapool::detail {

// Call it after a library has set itself up: handlers run in reverse, so ours then precedes its.
void run_before_known_exit_handlers();

bool is_exiting() noexcept;

// While one lives, and for a second at most, the process waits before it tears libraries down.
// Make it first, and ask is_exiting() afterwards.
class ExitDelay {
 public:
  ExitDelay() noexcept;
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();
};

// For what cannot be freed safely any more. It stays reachable, so no leak checker minds.
void leave_to_the_kernel(void* resource);

}  // namespace lumapool::detail
