// socket.h: TCP sockets on 127.0.0.1.
#pragma once

#include <utility>

namespace lumapool::test {

/// Owns a descriptor. Those that it makes never block.
class Socket {
 public:
  Socket() = default;
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  /// Holds a free port, which refuses connections until a server listens on it too. No other
  /// program is given the port meanwhile.
  static Socket reserve_port();
  static Socket listen();
  /// Starts to connect. A refusal shows at the first read.
  static Socket connect(int port);
  /// The next connection to a listening socket, or an empty socket.
  [[nodiscard]] Socket accept() const;

  [[nodiscard]] int port() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

/// Lets this process open as many descriptors as the system allows.
void raise_descriptor_limit();

}  // namespace lumapool::test
