#include "chartcache/net/loopback_server.hpp"

#include <algorithm>
#include <list>

#include <arpa/inet.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>
#include <fmt/core.h>
#include <netinet/tcp.h>

#include "chartcache/net/http2_session.hpp"
#include "chartcache/net/loopback_tls.hpp"

namespace io {
namespace {

// So that strangers cannot use up our descriptors.
constexpr std::ptrdiff_t max_untrusted_sessions = 64;

void require_for_listening(bool has_worked) {
  if (has_worked) return;
  throw Error(Fault::system, "cannot listen on 127.0.0.1: " + errno_text(errno),
              "Helm is run through that address. Check that the loopback interface is up.");
}

} // namespace

class LoopbackServer::Listener {
 public:
  Listener(EventLoop& loop, Handler handler) : loop_(loop), handler_(std::move(handler)) {
    const auto on_accept = [](evconnlistener*, evutil_socket_t socket, sockaddr*, int,
                              void* listener) {
      auto* self = static_cast<Listener*>(listener);
      self->loop_.guarded([&] { self->accept(socket); });
    };
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socket_.reset(evconnlistener_new_bind(loop.base(), on_accept, this,
                                          LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN,
                                          generic, sizeof address));
    const int on = 1; // Or the end of each large answer would wait for an acknowledgement.
    require_for_listening(socket_ &&
                          getsockname(evconnlistener_get_fd(socket_.get()), generic, &size) == 0 &&
                          setsockopt(evconnlistener_get_fd(socket_.get()), IPPROTO_TCP, TCP_NODELAY,
                                     &on, sizeof on) == 0);
    port = ntohs(address.sin_port);
  }

  const LoopbackTls tls;
  const std::string token = random_secret();
  int port = 0;

 private:
  void accept(int socket) {
    Owned<bufferevent, bufferevent_free> stream(bufferevent_openssl_socket_new(
        loop_.base(), socket, SSL_new(tls.context.get()), BUFFEREVENT_SSL_ACCEPTING,
        BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
    if (!stream) throw std::bad_alloc();
    std::erase_if(sessions_, [](const auto& session) { return session->has_ended(); });
    const auto is_untrusted = [](const auto& session) { return !session->is_trusted(); };
    if (std::ranges::count_if(sessions_, is_untrusted) >= max_untrusted_sessions)
      sessions_.erase(std::ranges::find_if(sessions_, is_untrusted));
    sessions_.push_back(std::make_shared<Session>(loop_, std::move(stream), token, handler_));
  }

  EventLoop& loop_;
  Handler handler_;
  std::list<std::shared_ptr<Session>> sessions_;
  Owned<evconnlistener, evconnlistener_free> socket_;
};

void LoopbackServer::Reply::send(const HttpResponse& response) const {
  if (!is_awaited()) return;
  const auto session = session_.lock();
  session->begin(stream_, response);
  session->write(stream_, response.body, true);
}

void LoopbackServer::Reply::begin(const HttpResponse& head) const {
  if (is_awaited()) session_.lock()->begin(stream_, head);
  write({});
}

void LoopbackServer::Reply::write(std::string_view bytes) const {
  if (is_awaited()) session_.lock()->write(stream_, bytes, false);
}

void LoopbackServer::Reply::end() const {
  if (is_awaited()) session_.lock()->write(stream_, {}, true);
}

bool LoopbackServer::Reply::is_awaited() const {
  const auto session = session_.lock();
  return session && session->has_stream(stream_);
}

LoopbackServer::LoopbackServer(EventLoop& loop, Handler handler)
    : listener_(std::make_unique<Listener>(loop, std::move(handler))) {}
LoopbackServer::~LoopbackServer() = default;

std::string LoopbackServer::url() const {
  return fmt::format("https://127.0.0.1:{}", listener_->port);
}
const std::string& LoopbackServer::certificate() const { return listener_->tls.certificate; }
const std::string& LoopbackServer::token() const { return listener_->token; }

} // namespace io
