#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "chartcache/base/file.hpp"
#include "chartcache/net/http.hpp"

namespace io {

// A SOCKS5 proxy on 127.0.0.1 that leads to one peer, for a child process. It sees only what TLS
// shows to the network. Other users of the machine can connect too, so it wants a password.
class GatedRelay {
 public:
  // The time in which bytes that are sent now have to arrive. While it is zero, the child waits.
  using Gate = std::function<Duration()>;

  GatedRelay(HttpPeer peer, Gate gate);
  ~GatedRelay();
  GatedRelay(const GatedRelay&) = delete;
  GatedRelay& operator=(const GatedRelay&) = delete;

  // With the password.
  std::string proxy_url() const;

 private:
  void accept_all(const std::stop_token& stop) const;
  void serve(int child, const std::stop_token& stop) const;

  HttpPeer peer_;
  Gate gate_;
  std::string password_;
  Descriptor listener_;
  std::jthread thread_;
};

} // namespace io
