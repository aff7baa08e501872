// proxy.cc: one thread polls every connection and copies its bytes.
#include "tests/support/proxy.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/support/socket.h"

namespace lumapool::test {
namespace {

using Clock = std::chrono::steady_clock;

struct End {
  Socket socket{};
  std::string unsent{};  // Read from the other end, which is not read again until this has gone.
};

struct Link {
  End client{};
  End server{};
  Clock::time_point connect_at{};
  bool frozen = false;
  bool awaits_answer = false;
  bool loses_answer = false;
  bool ended = false;
};

struct Network {
  int server_port = 0;
  std::vector<Link> links;
  std::chrono::milliseconds connect_delay{0};
  std::string fatal_request;
  bool frozen = false;
  bool closing = false;
  int peak = 0;
  int accepted = 0;
  std::int64_t round_trips = 0;

  [[nodiscard]] int open() const {
    return static_cast<int>(std::ranges::count(links, false, &Link::ended));
  }
  void set_frozen(bool value) {
    for (Link& link : links) link.frozen = value;
  }
};

pollfd interest(const End& end, const End& other) {
  const int events = (other.unsent.empty() ? POLLIN : 0) | (end.unsent.empty() ? 0 : POLLOUT);
  return {events == 0 ? -1 : end.socket.descriptor(), static_cast<short>(events), 0};
}

/// Moves what `from` has to say into `to.unsent`, and returns it.
std::string_view receive(Link& link, const End& from, End& to) {
  if (!to.unsent.empty()) return {};
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): recv fills it.
  const ssize_t size = recv(from.socket.descriptor(), buffer.data(), buffer.size(), 0);
  if (size > 0) to.unsent.assign(buffer.data(), size);
  if (size == 0 || (size < 0 && errno != EAGAIN)) link.ended = true;
  return to.unsent;
}

void flush(End& end) {
  if (end.unsent.empty()) return;
  const ssize_t size =
      send(end.socket.descriptor(), end.unsent.data(), end.unsent.size(), MSG_NOSIGNAL);
  if (size >= 0) end.unsent.erase(0, size);
  if (size < 0 && errno != EAGAIN) end.unsent.clear();  // The next read finds the end closed.
}

void carry(Link& link, Network& network) {
  if (const auto request = receive(link, link.client, link.server); !request.empty()) {
    link.awaits_answer = true;
    if (!network.fatal_request.empty() && request.find(network.fatal_request) != request.npos) {
      network.fatal_request.clear();
      link.loses_answer = true;
    }
  }
  flush(link.server);
  if (!receive(link, link.server, link.client).empty()) {
    if (std::exchange(link.awaits_answer, false)) ++network.round_trips;
    if (link.loses_answer) {
      link.ended = true;
      return;
    }
  }
  flush(link.client);
}

}  // namespace

class Proxy::Relay {
 public:
  Relay() : thread_([this] { run(); }) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() {
    change([](Network& network) { network.closing = true; });
  }

  [[nodiscard]] int port() const { return listener_.port(); }

  template <typename Change>
  void change(const Change& apply) {
    const std::scoped_lock lock(mutex_);
    apply(network_);
    eventfd_write(wake_.descriptor(), 1);
  }

  template <typename Figure>
  auto read(Figure figure) {
    const std::scoped_lock lock(mutex_);
    return std::invoke(figure, network_);
  }

 private:
  void run() {
    std::unique_lock lock(mutex_);
    while (!network_.closing) {
      const int timeout = connect_due_links();
      std::vector<pollfd> polled = interests();
      lock.unlock();
      poll(polled.data(), polled.size(), timeout);
      lock.lock();
      eventfd_t ignored = 0;
      eventfd_read(wake_.descriptor(), &ignored);
      serve(polled);
      accept_new_links();
    }
  }

  /// Returns the milliseconds until the next link is due, or -1.
  int connect_due_links() {
    auto next = std::chrono::milliseconds::max();
    for (Link& link : network_.links) {
      if (link.server.socket || link.frozen) continue;
      const auto wait = ceil<std::chrono::milliseconds>(link.connect_at - Clock::now());
      if (wait.count() > 0) {
        next = std::min(next, wait);
      } else {
        link.server.socket = Socket::connect(network_.server_port);
      }
    }
    return next == std::chrono::milliseconds::max() ? -1 : static_cast<int>(next.count());
  }

  /// Two for each link, in order, and then the relay's own.
  [[nodiscard]] std::vector<pollfd> interests() const {
    std::vector<pollfd> polled;
    for (const Link& link : network_.links) {
      if (link.frozen || !link.server.socket) {
        polled.insert(polled.end(), {{link.client.socket.descriptor(), POLLRDHUP, 0}, {-1, 0, 0}});
      } else {
        polled.insert(polled.end(),
                      {interest(link.client, link.server), interest(link.server, link.client)});
      }
    }
    polled.insert(polled.end(),
                  {{listener_.descriptor(), POLLIN, 0}, {wake_.descriptor(), POLLIN, 0}});
    return polled;
  }

  void serve(const std::vector<pollfd>& polled) {
    for (std::size_t i = 0; i < network_.links.size(); ++i) {
      Link& link = network_.links[i];
      const int client_events = polled[2 * i].revents;
      if (link.ended || (client_events | polled[(2 * i) + 1].revents) == 0) continue;
      if (link.frozen || !link.server.socket) {
        link.ended = (client_events & (POLLRDHUP | POLLHUP | POLLERR)) != 0;
      } else {
        carry(link, network_);
      }
    }
    std::erase_if(network_.links, [](const Link& link) { return link.ended; });
  }

  void accept_new_links() {
    while (Socket client = listener_.accept()) {
      network_.links.push_back({.client = {std::move(client)},
                                .connect_at = Clock::now() + network_.connect_delay,
                                .frozen = network_.frozen});
      ++network_.accepted;
      network_.peak = std::max(network_.peak, network_.open());
    }
  }

  Socket listener_ = Socket::listen();
  Socket wake_{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  std::mutex mutex_;  // Guards network_. Only the relay's thread adds and removes links.
  Network network_;
  std::jthread thread_;
};

Proxy::Proxy(int server_port) : relay_(std::make_unique<Relay>()) {
  send_new_connections_to(server_port);
  raise_descriptor_limit();  // Each connection takes up to four in a test's process.
}

Proxy::~Proxy() = default;

int Proxy::port() const { return relay_->port(); }

void Proxy::send_new_connections_to(int server_port) {
  relay_->change([&](Network& network) { network.server_port = server_port; });
}

void Proxy::delay_connects(std::chrono::milliseconds delay) {
  relay_->change([&](Network& network) { network.connect_delay = delay; });
}

void Proxy::cut() {
  relay_->change([](Network& network) {
    for (Link& link : network.links) {
      shutdown(link.client.socket.descriptor(), SHUT_RDWR);
      link.ended = true;
    }
  });
}

void Proxy::cut_answer_to(std::string text) {
  relay_->change([&](Network& network) { network.fatal_request = std::move(text); });
}

void Proxy::freeze_existing() {
  relay_->change([](Network& network) { network.set_frozen(true); });
}

void Proxy::freeze() {
  relay_->change([](Network& network) { network.set_frozen(network.frozen = true); });
}

void Proxy::serve_new_connections() {
  relay_->change([](Network& network) { network.frozen = false; });
}

void Proxy::thaw() {
  relay_->change([](Network& network) { network.set_frozen(network.frozen = false); });
}

int Proxy::open_connections() const { return relay_->read(&Network::open); }
int Proxy::peak_connections() const { return relay_->read(&Network::peak); }
int Proxy::accepted_connections() const { return relay_->read(&Network::accepted); }
std::int64_t Proxy::round_trips() const { return relay_->read(&Network::round_trips); }

}  // namespace lumapool::test
