#include "chartcache/net/http2_session.hpp"

#include <algorithm>
#include <cstring>

#include <event2/buffer.h>
#include <event2/event.h>
#include <openssl/crypto.h>

namespace io {
namespace {

constexpr std::size_t max_request_body = mebibytes(64);
constexpr std::size_t max_request_headers = 100;
// Past its limit of streams, Go's client would open a connection for each further request.
constexpr std::uint32_t max_streams = 100'000;
constexpr std::uint32_t window_size = mebibytes(16);

std::string_view text_at(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

nghttp2_nv header_of(const std::string& name, const std::string& value) {
  const auto bytes = [](const std::string& text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

} // namespace

LoopbackServer::Session::Session(EventLoop& loop, Owned<bufferevent, bufferevent_free> socket,
                                 const std::string& token, const Handler& handler)
    : loop_(loop), socket_(std::move(socket)), token_(token), handler_(handler) {
  const auto on_read = [](bufferevent* /*socket*/, void* session) {
    const auto self = static_cast<Session*>(session)->shared_from_this();
    self->loop_.guarded([&] { self->receive(); });
  };
  const auto on_event = [](bufferevent* /*socket*/, short events, void* session) {
    if ((events & BEV_EVENT_CONNECTED) == 0) static_cast<Session*>(session)->close();
  };
  bufferevent_setcb(socket_.get(), on_read, nullptr, on_event, this);
  bufferevent_enable(socket_.get(), EV_READ | EV_WRITE);
  const std::array<nghttp2_settings_entry, 2> settings{
      {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, max_streams},
       {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window_size}}};
  nghttp2_submit_settings(session_.get(), NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, 0, window_size);
}

int LoopbackServer::Session::guarded(void* session,
                                     const std::function<void(Session&)>& work) noexcept {
  try {
    work(*static_cast<Session*>(session));
    return 0;
  } catch (...) {
    return NGHTTP2_ERR_CALLBACK_FAILURE;
  }
}

nghttp2_session* LoopbackServer::Session::new_session(Session* self) {
  nghttp2_session_callbacks* callbacks = nullptr;
  if (nghttp2_session_callbacks_new(&callbacks) != 0) throw std::bad_alloc();
  const Owned<nghttp2_session_callbacks, nghttp2_session_callbacks_del> own_callbacks(callbacks);
  nghttp2_session_callbacks_set_on_header_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name,
                    std::size_t name_size, const std::uint8_t* value, std::size_t value_size,
                    std::uint8_t, void* session) {
        return guarded(session, [&](Session& it) {
          it.take_header(frame->hd.stream_id, std::string(text_at(name, name_size)),
                         std::string(text_at(value, value_size)));
        });
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      callbacks, [](nghttp2_session*, std::uint8_t, std::int32_t id, const std::uint8_t* bytes,
                    std::size_t size, void* session) {
        return guarded(session, [&](Session& it) { it.take_body(id, text_at(bytes, size)); });
      });
  nghttp2_session_callbacks_set_on_frame_recv_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame* frame, void* session) {
        const bool ends_request =
            (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
            (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
        return guarded(session, [&](Session& it) {
          if (ends_request) it.arrived_.push_back(frame->hd.stream_id);
        });
      });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      callbacks, [](nghttp2_session*, std::int32_t id, std::uint32_t, void* session) {
        return guarded(session, [&](Session& it) { it.streams_.erase(id); });
      });
  nghttp2_session* made = nullptr;
  if (nghttp2_session_server_new(&made, callbacks, self) != 0) throw std::bad_alloc();
  return made;
}

void LoopbackServer::Session::take_header(int id, const std::string& name, std::string value) {
  Stream& stream = streams_[id];
  if (stream.request.headers.size() > max_request_headers ||
      (!is_trusted_ && streams_.size() > max_request_headers))
    throw TooLarge("too many headers");
  if (name == "authorization") {
    stream.has_token = is_same_secret(value, "Bearer " + token_);
    is_trusted_ = is_trusted_ || stream.has_token;
  } else if (name == ":method") {
    stream.request.method = std::move(value);
  } else if (name == ":path") {
    stream.request.path = value.substr(0, value.find('?'));
    stream.request.query = value.substr(std::min(value.size(), stream.request.path.size() + 1));
  } else {
    stream.request.headers[name] = std::move(value);
  }
}

void LoopbackServer::Session::take_body(int id, std::string_view bytes) {
  Stream& stream = streams_.at(id);
  if (stream.request.body.size() > max_request_body) throw TooLarge("the body is too large");
  if (stream.has_token) stream.request.body += bytes;
}

void LoopbackServer::Session::receive() {
  evbuffer* input = bufferevent_get_input(socket_.get());
  const std::size_t size = evbuffer_get_length(input);
  if (nghttp2_session_mem_recv(session_.get(), evbuffer_pullup(input, -1), size) < 0)
    return close();
  evbuffer_drain(input, size);
  flush();
  for (const int id : std::exchange(arrived_, {})) {
    if (has_stream(id)) serve(id);
  }
}

void LoopbackServer::Session::serve(int id) {
  const Reply reply(weak_from_this(), id);
  Stream& stream = streams_.at(id);
  if (!stream.has_token) return reply.send({.status = 401});
  handler_(std::move(stream.request), reply);
}

void LoopbackServer::Session::begin(int id, const HttpResponse& head) {
  const std::map<std::string, std::string> status{{":status", std::to_string(head.status)}};
  std::vector<nghttp2_nv> headers{header_of(status.begin()->first, status.begin()->second)};
  // The others describe the way to us, and not the content.
  for (const auto& [name, value] : head.headers) {
    if (name == "content-type" || name == "retry-after" || name == "warning")
      headers.push_back(header_of(name, value));
  }
  const nghttp2_data_provider body{.read_callback = [](nghttp2_session*, std::int32_t stream,
                                                       std::uint8_t* buffer, std::size_t size,
                                                       std::uint32_t* flags, nghttp2_data_source*,
                                                       void* session) {
    return static_cast<Session*>(session)->give_body(stream, buffer, size, *flags);
  }};
  nghttp2_submit_response(session_.get(), id, headers.data(), headers.size(), &body);
}

void LoopbackServer::Session::write(int id, std::string_view bytes, bool is_last) {
  Stream& stream = streams_.at(id);
  stream.output.erase(0, std::exchange(stream.sent, 0));
  stream.output += bytes;
  stream.is_complete = is_last;
  nghttp2_session_resume_data(session_.get(), id);
  flush();
}

ssize_t LoopbackServer::Session::give_body(int id, std::uint8_t* buffer, std::size_t size,
                                           std::uint32_t& flags) {
  const auto found = streams_.find(id);
  if (found == streams_.end()) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  Stream& stream = found->second;
  size = std::min(size, stream.output.size() - stream.sent);
  if (size == 0 && !stream.is_complete) return NGHTTP2_ERR_DEFERRED;
  std::memcpy(buffer, stream.output.data() + stream.sent, size);
  stream.sent += size;
  if (stream.is_complete && stream.sent == stream.output.size()) flags |= NGHTTP2_DATA_FLAG_EOF;
  return static_cast<ssize_t>(size);
}

void LoopbackServer::Session::flush() {
  const std::uint8_t* bytes = nullptr;
  for (ssize_t size = 0;
       socket_ && (size = nghttp2_session_mem_send(session_.get(), &bytes)) != 0;) {
    if (size < 0 || bufferevent_write(socket_.get(), bytes, static_cast<std::size_t>(size)) != 0)
      close();
  }
}

void LoopbackServer::Session::close() {
  socket_.reset();
  streams_.clear();
}

} // namespace io
