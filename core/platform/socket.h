// socket.h: the pool's own hold on a driver's socket.
#pragma once

#include <chrono>

namespace lumapool::detail {

// Owns a file descriptor.
class Descriptor {
 public:
  // Throws Error, naming `purpose` and errno, if `number` is negative.
  Descriptor(int number, const char* purpose);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const noexcept { return number_; }

 private:
  int number_;
};

// A duplicate, since the driver may close its descriptor at any time and the number be reused.
class Socket {
 public:
  // Also turns on TCP keepalive and a user timeout, where the URL has not chosen its own.
  explicit Socket(int drivers_descriptor);

  [[nodiscard]] int descriptor() const noexcept { return duplicate_.number(); }
  // Ends every call that is blocked on the socket, from any thread.
  void cut() const noexcept;
  // Whether the peer has closed its end. Never blocks.
  [[nodiscard]] bool has_hung_up() const noexcept;
  // Whether there is something to read. Never blocks.
  [[nodiscard]] bool has_input() const noexcept;
  // After the driver's goodbye: gives the server a moment to let the connection go.
  void await_hang_up(std::chrono::milliseconds longest) const noexcept;

 private:
  Descriptor duplicate_;
};

}  // namespace lumapool::detail
