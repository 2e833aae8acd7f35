#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "chartcache/net/http.hpp"

namespace io {

// Runs requests side by side in a thread of its own, over a bounded number of connections. Any
// thread may call it.
class HttpPool {
 public:
  // The time in which bytes that are sent now have to arrive; what is late is dropped. While it is
  // zero nothing is sent. Nothing means that it will never open again.
  using Gate = std::function<std::optional<Duration>()>;
  // Called in the pool's thread, and must not throw or wait.
  using Done = std::function<void(HttpAttempt)>;

  explicit HttpPool(Gate gate = {});
  // Drops what is still under way.
  ~HttpPool();
  HttpPool(const HttpPool&) = delete;
  HttpPool& operator=(const HttpPool&) = delete;

  // One try.
  void start(std::shared_ptr<const HttpPeer> peer, HttpRequest request, Done done);
  HttpAttempt exchange(std::shared_ptr<const HttpPeer> peer, HttpRequest request);

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

} // namespace io
