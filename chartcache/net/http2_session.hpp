#pragma once

#include <map>
#include <memory>
#include <string>

#include <event2/bufferevent.h>
#include <nghttp2/nghttp2.h>

#include "chartcache/base/owned.hpp"
#include "chartcache/net/loopback_server.hpp"

namespace io {

// The server's side of one connection.
class LoopbackServer::Session : public std::enable_shared_from_this<Session> {
 public:
  // Until a request has shown `token`, the session keeps no body.
  Session(EventLoop& loop, Owned<bufferevent, bufferevent_free> socket, const std::string& token,
          const Handler& handler);

  bool has_ended() const { return !socket_; }
  bool is_trusted() const { return is_trusted_; }
  bool has_stream(int id) const { return streams_.contains(id); }

  void begin(int id, const HttpResponse& head);
  void write(int id, std::string_view bytes, bool is_last);

 private:
  struct Stream {
    Request request;
    bool has_token = false;
    std::string output;
    std::size_t sent = 0;
    bool is_complete = false;
  };

  static nghttp2_session* new_session(Session* self);
  static int guarded(void* session, const std::function<void(Session&)>& work) noexcept;
  void take_header(int id, const std::string& name, std::string value);
  void take_body(int id, std::string_view bytes);
  ssize_t give_body(int id, std::uint8_t* buffer, std::size_t size, std::uint32_t& flags);
  void receive();
  void serve(int id);
  void flush();
  void close();

  EventLoop& loop_;
  Owned<bufferevent, bufferevent_free> socket_;
  const std::string& token_;
  const Handler& handler_;
  bool is_trusted_ = false;
  std::map<int, Stream> streams_;
  std::vector<int> arrived_; // They are served once nghttp2 has returned.
  Owned<nghttp2_session, nghttp2_session_del> session_{new_session(this)};
};

} // namespace io
