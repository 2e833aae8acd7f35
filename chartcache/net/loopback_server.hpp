#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "chartcache/net/event_loop.hpp"
#include "chartcache/net/http.hpp"

namespace io {

// HTTPS on 127.0.0.1, for a child process. Other users of the machine can connect too, so it wants
// a token. It speaks HTTP/2, on which a burst of thousands of requests takes one connection.
class LoopbackServer {
 public:
  struct Request {
    std::string method;
    std::string path; // Percent-encoded.
    std::string query;
    std::map<std::string, std::string> headers; // Names in lower case.
    std::string body;

    std::string header(const std::string& name) const {
      return headers.contains(name) ? headers.at(name) : "";
    }
  };

  class Session;

  // The way to answer one request, at any later time but only in the loop's thread. It does
  // nothing once the client has gone.
  class Reply {
   public:
    Reply(std::weak_ptr<Session> session, int stream)
        : session_(std::move(session)), stream_(stream) {}

    void send(const HttpResponse& response) const;
    // The same in parts.
    void begin(const HttpResponse& head) const;
    void write(std::string_view bytes) const;
    void end() const;
    bool is_awaited() const;

   private:
    std::weak_ptr<Session> session_;
    int stream_;
  };

  using Handler = std::function<void(Request, const Reply&)>;

  LoopbackServer(EventLoop& loop, Handler handler);
  ~LoopbackServer();
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;

  // What a client needs.
  std::string url() const;
  const std::string& certificate() const;
  const std::string& token() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

} // namespace io
