#include "chartcache/net/tcp_connection.hpp"

#include <array>

#include <curl/curl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "chartcache/base/error.hpp"
#include "chartcache/net/http_connection.hpp"
#include "chartcache/net/proxy.hpp"

namespace io {
namespace {

void require_connected(CURLcode code) {
  if (code != CURLE_OK && code != CURLE_AGAIN)
    throw Error(Fault::connection, curl_easy_strerror(code));
}

} // namespace

TcpConnection::TcpConnection(const HttpPeer& peer) : curl_(new_curl_handle()) {
  const auto set = [&](CURLoption option, auto value) {
    require_connected(curl_easy_setopt(curl_.get(), option, value));
  };
  const CurlProxy proxy =
      as_go_reads(peer.proxy.empty() ? proxy_for(peer.url, peer.environment) : peer.proxy);
  const std::string trusted = system_ca_bundle(peer.environment);
  set(CURLOPT_URL, ("http://" + peer.url.host + ":" + peer.url.port).c_str());
  set(CURLOPT_CONNECT_ONLY, 1L);
  set(CURLOPT_PROXY, proxy.address.c_str());
  set(CURLOPT_PROXYPORT, proxy.default_port);
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_HTTPPROXYTUNNEL, 1L);
  if (!trusted.empty()) set(CURLOPT_PROXY_CAINFO, trusted.c_str());
  if (const std::string folder = peer.environment.get("SSL_CERT_DIR"); !folder.empty())
    set(CURLOPT_PROXY_CAPATH, folder.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(peer.stall_timeout.count()));
  require_connected(curl_easy_perform(curl_.get()));
  require_connected(curl_easy_getinfo(curl_.get(), CURLINFO_ACTIVESOCKET, &socket_));
  const linger drop{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_, SOL_SOCKET, SO_LINGER, &drop, sizeof drop);
}

std::size_t TcpConnection::send(std::string_view bytes, Duration limit) {
  const auto milliseconds = static_cast<unsigned>(limit.count());
  setsockopt(socket_, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
  std::size_t taken = 0;
  require_connected(curl_easy_send(curl_.get(), bytes.data(), bytes.size(), &taken));
  return taken;
}

std::string TcpConnection::receive() {
  std::string bytes(std::size_t{1} << 16U, '\0');
  std::size_t size = 0;
  const CURLcode code = curl_easy_recv(curl_.get(), bytes.data(), bytes.size(), &size);
  require_connected(code == CURLE_OK && size == 0 ? CURLE_GOT_NOTHING : code);
  bytes.resize(size);
  return bytes;
}

void TcpConnection::close(void* curl) { curl_easy_cleanup(curl); }

} // namespace io
