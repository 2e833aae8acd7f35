#include "chartcache/net/gated_relay.hpp"

#include <array>
#include <vector>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "chartcache/base/error.hpp"
#include "chartcache/net/loopback.hpp"
#include "chartcache/net/tcp_connection.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

constexpr int gate_poll_milliseconds = 50;
constexpr int max_connect_tries = 40;

[[noreturn]] void hang_up() { throw Error(Fault::connection, "the child has hung up"); }

std::string take_bytes(int socket, std::size_t count, int flags = MSG_WAITALL) {
  std::string bytes(count, '\0');
  const ssize_t size = count == 0 ? 0 : recv(socket, bytes.data(), count, flags);
  if (size < 0 && errno == EINTR) return take_bytes(socket, count, flags);
  if (count > 0 && size <= 0) hang_up();
  bytes.resize(static_cast<std::size_t>(size));
  return bytes;
}

std::string take_counted(int socket) {
  return take_bytes(socket, static_cast<unsigned char>(take_bytes(socket, 1).front()));
}

void give_bytes(int socket, std::string_view bytes) {
  if (write_all(socket, bytes) != 0) hang_up();
}

// RFC 1928 and 1929, up to the last answer. The address that the child asks for is ignored.
void greet(int child, const std::string& password) {
  const timeval patience{.tv_sec = 10};
  setsockopt(child, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  take_bytes(child, 1); // The version.
  take_counted(child);  // The methods.
  give_bytes(child, "\5\2");
  take_bytes(child, 1);
  take_counted(child); // The user.
  if (!is_same_secret(take_counted(child), password)) hang_up();
  give_bytes(child, "\1\0"sv);
  const char kind_of_address = take_bytes(child, 4).back();
  if (kind_of_address == 3) take_counted(child);
  if (kind_of_address != 3) take_bytes(child, kind_of_address == 1 ? 4 : 16);
  take_bytes(child, 2); // The port.
}

void pass_bytes(int child, TcpConnection& peer, const GatedRelay::Gate& gate,
                const std::stop_token& stop) {
  for (std::string waiting; !stop.stop_requested();) {
    const bool can_send = !waiting.empty() && gate() > 0ms;
    std::array<pollfd, 2> ends{
        {{child, static_cast<short>(waiting.empty() ? POLLIN : 0)},
         {peer.socket(), static_cast<short>(can_send ? POLLIN | POLLOUT : POLLIN)}}};
    poll(ends.data(), ends.size(), gate_poll_milliseconds);
    if (ends[0].revents != 0) waiting += take_bytes(child, std::size_t{1} << 16U, 0);
    if (const Duration limit = gate(); !waiting.empty() && limit > 0ms)
      waiting.erase(0, peer.send(waiting, limit));
    for (std::string bytes; !(bytes = peer.receive()).empty();) give_bytes(child, bytes);
  }
}

} // namespace

GatedRelay::GatedRelay(HttpPeer peer, Gate gate)
    : peer_(std::move(peer)), gate_(std::move(gate)), password_(random_secret()),
      listener_(listen_on_loopback()),
      thread_([this](const std::stop_token& stop) { accept_all(stop); }) {}

GatedRelay::~GatedRelay() {
  thread_.request_stop();
  shutdown(listener_.number(), SHUT_RDWR); // Ends the wait in accept().
}

std::string GatedRelay::proxy_url() const {
  return fmt::format("socks5://helm:{}@127.0.0.1:{}", password_, port_of(listener_));
}

void GatedRelay::accept_all(const std::stop_token& stop) const {
  std::vector<std::jthread> threads;
  while (!stop.stop_requested()) {
    Descriptor child(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (child.number() < 0) continue;
    threads.emplace_back([this, &stop, accepted = std::move(child)]() mutable {
      const Descriptor own = std::move(accepted);
      try {
        serve(own.number(), stop);
      } catch (const Error&) { // NOLINT(bugprone-empty-catch): the child sees that it has ended.
      }
    });
  }
}

// The child gets no answer until the peer is there, and so sits an outage out.
void GatedRelay::serve(int child, const std::stop_token& stop) const {
  greet(child, password_);
  std::optional<TcpConnection> peer;
  for (int failures = 0; !peer;) {
    if (stop.stop_requested()) return;
    if (gate_() == 0ms) {
      std::this_thread::sleep_for(5ms);
      continue;
    }
    try {
      peer.emplace(peer_);
    } catch (const Error&) {
      if (++failures == max_connect_tries) throw;
      std::this_thread::sleep_for(250ms);
    }
  }
  give_bytes(child, "\5\0\0\1\0\0\0\0\0\0"sv);
  pass_bytes(child, *peer, gate_, stop);
}

} // namespace io
