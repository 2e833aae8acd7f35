#include "chartcache/net/loopback.hpp"

#include <array>

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/crypto.h>
#include <sys/socket.h>
#include <unistd.h>

#include "chartcache/base/error.hpp"

namespace io {
namespace {

void require_for_listening(bool has_worked) {
  if (has_worked) return;
  throw Error(Fault::system, "cannot listen on 127.0.0.1: " + errno_text(errno),
              "Helm is run through that address. Check that the loopback interface is up.");
}

} // namespace

Descriptor listen_on_loopback() {
  Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  require_for_listening(
      listener.number() >= 0 &&
      bind(listener.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      listen(listener.number(), SOMAXCONN) == 0);
  // Or the end of each large answer would wait for an acknowledgement.
  const int on = 1;
  setsockopt(listener.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return listener;
}

int port_of(const Descriptor& listener) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  require_for_listening(
      getsockname(listener.number(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  return ntohs(address.sin_port);
}

std::string random_secret() {
  std::array<unsigned char, 16> bytes{};
  require_for_listening(getentropy(bytes.data(), bytes.size()) == 0);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

} // namespace io
