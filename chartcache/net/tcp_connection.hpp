#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "chartcache/base/owned.hpp"
#include "chartcache/net/http.hpp"

namespace io {

// A plain connection to a peer's host and port, through its proxy if it has one. It never blocks
// once it is open, and what has not arrived when it is closed is dropped.
class TcpConnection {
 public:
  explicit TcpConnection(const HttpPeer& peer);

  int socket() const { return socket_; }

  // Returns how much was taken. If that has not arrived within `limit`, the connection breaks, so
  // that it cannot arrive later.
  std::size_t send(std::string_view bytes, Duration limit);
  // Empty if nothing has come. Both throw once the connection has ended.
  std::string receive();

 private:
  static void close(void* curl);

  Owned<void, close> curl_;
  int socket_ = -1;
};

} // namespace io
