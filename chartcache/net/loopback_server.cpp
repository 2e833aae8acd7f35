#include "chartcache/net/loopback_server.hpp"

#include <array>
#include <cerrno>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <exception>
#include <fcntl.h>
#include <fmt/format.h>
#include <utility>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/net/loopback.hpp"

namespace io {
namespace {

constexpr ev_ssize_t max_request_body = mebibytes(64);
constexpr ev_ssize_t max_request_headers = mebibytes(1);

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

constexpr auto served_methods = std::to_array<std::pair<evhttp_cmd_type, const char*>>({
    {EVHTTP_REQ_GET, "GET"},
    {EVHTTP_REQ_POST, "POST"},
    {EVHTTP_REQ_PUT, "PUT"},
    {EVHTTP_REQ_PATCH, "PATCH"},
    {EVHTTP_REQ_DELETE, "DELETE"},
});

LoopbackServer::Request read_request(evhttp_request* exchange) {
  const evhttp_uri* uri = evhttp_request_get_evhttp_uri(exchange);
  const evkeyvalq* headers = evhttp_request_get_input_headers(exchange);
  LoopbackServer::Request request{.path = text_or_empty(evhttp_uri_get_path(uri)),
                                  .query = text_or_empty(evhttp_uri_get_query(uri)),
                                  .accept = text_or_empty(evhttp_find_header(headers, "Accept")),
                                  .content_type =
                                      text_or_empty(evhttp_find_header(headers, "Content-Type"))};
  for (const auto& [type, name] : served_methods) {
    if (type == evhttp_request_get_command(exchange)) request.method = name;
  }
  evbuffer* body = evhttp_request_get_input_buffer(exchange);
  request.body.resize(evbuffer_get_length(body));
  evbuffer_remove(body, request.body.data(), request.body.size());
  return request;
}

} // namespace

class LoopbackServer::Listener {
 public:
  explicit Listener(Handler handler) : handler_(std::move(handler)) {
    if (!events_ || !http_) throw std::bad_alloc();
    ev_uint16_t methods = 0;
    for (const auto& [type, name] : served_methods) methods |= static_cast<ev_uint16_t>(type);
    evhttp_set_allowed_methods(http_.get(), methods);
    evhttp_set_max_body_size(http_.get(), max_request_body);
    evhttp_set_max_headers_size(http_.get(), max_request_headers);
    evhttp_set_gencb(http_.get(), &Listener::on_request, this);

    evutil_make_socket_nonblocking(socket_.number());
    // The server closes the socket that it is given.
    if (evhttp_accept_socket(http_.get(), fcntl(socket_.number(), F_DUPFD_CLOEXEC, 0)) != 0)
      throw Error(Fault::system, "cannot serve on 127.0.0.1: " + errno_text(errno));
  }

  std::string url() const { return fmt::format("http://127.0.0.1:{}{}", port_of(socket_), root_); }

  void serve_for(Duration duration) {
    const timeval time{duration.count() / 1000, (duration.count() % 1000) * 1000};
    event_base_loopexit(events_.get(), &time);
    event_base_dispatch(events_.get());
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  static void on_request(evhttp_request* exchange, void* listener) noexcept {
    auto& self = *static_cast<Listener*>(listener);
    Response response{HTTP_INTERNAL};
    try {
      if (!self.failure_) response = self.answer(read_request(exchange));
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    evhttp_add_header(evhttp_request_get_output_headers(exchange), "Content-Type",
                      response.content_type.c_str());
    evbuffer_add(evhttp_request_get_output_buffer(exchange), response.body.data(),
                 response.body.size());
    evhttp_send_reply(exchange, static_cast<int>(response.status), nullptr, nullptr);
  }

  Response answer(Request request) const {
    if (!is_same_secret(request.path.substr(0, root_.size()), root_))
      return {HTTP_NOTFOUND, "text/plain"};
    request.path.erase(0, root_.size());
    return handler_(request);
  }

  Handler handler_;
  std::string root_ = "/" + random_secret();
  Descriptor socket_ = listen_on_loopback();
  Owned<event_base, event_base_free> events_{event_base_new()};
  Owned<evhttp, evhttp_free> http_{evhttp_new(events_.get())};
  std::exception_ptr failure_;
};

LoopbackServer::LoopbackServer(Handler handler)
    : listener_(std::make_unique<Listener>(std::move(handler))) {}

LoopbackServer::~LoopbackServer() = default;

std::string LoopbackServer::url() const { return listener_->url(); }

void LoopbackServer::serve_for(Duration duration) { listener_->serve_for(duration); }

} // namespace io
