#pragma once

#include <functional>
#include <memory>
#include <string>

#include "chartcache/base/time.hpp"

namespace io {

// Plain HTTP on 127.0.0.1, for a child process. Other users of the machine can connect too, so it
// serves only under a random path.
class LoopbackServer {
 public:
  struct Request {
    std::string method;
    std::string path; // Percent-encoded, without the random part.
    std::string query;
    std::string accept;
    std::string content_type;
    std::string body;
  };
  struct Response {
    long status = 0;
    std::string content_type;
    std::string body;
  };
  using Handler = std::function<Response(const Request&)>;

  explicit LoopbackServer(Handler handler);
  ~LoopbackServer();
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;

  // With the random path.
  std::string url() const;
  // Answers requests in this thread. Throws what the handler has thrown.
  void serve_for(Duration duration);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

} // namespace io
