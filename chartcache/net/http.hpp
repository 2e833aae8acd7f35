#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "chartcache/base/environment.hpp"
#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/progress.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/time.hpp"
#include "chartcache/net/url.hpp"

namespace io {

// How to reach one server and prove who we are. Certificates and keys are PEM text.
struct HttpPeer {
  Url url;

  // Only for the origin of `url`, wherever a redirect or an index may point.
  std::string authorization;
  std::string client_certificate;
  std::string client_key;
  std::string tls_server_name;
  bool skip_tls_verify = false;

  std::string certificate_authority; // Replaces the system's.
  std::string proxy;                 // Replaces the environment's.
  Environment environment;
  Duration stall_timeout = std::chrono::seconds(30); // For a silent or very slow server.
  std::optional<Duration> first_byte_timeout;        // Callers set it on their first request.
};

struct HttpRequest {
  Url url;
  std::string method = "GET";
  Strings headers;
  std::string body;
  std::size_t size_limit = mebibytes(64);
  Duration time_limit = std::chrono::minutes(10);
  // How long the server may take to begin its answer, all tries together.
  std::optional<Duration> first_byte_timeout;
  bool accept_compression = false;
  bool follow_redirects = true;
  bool retry = true;
  // Goes on after a request to stop: for reporting and cleaning up.
  bool uninterruptible = false;
  // Called before each try, for where that try's 2xx body goes. Default: HttpResponse::body.
  std::function<Sink()> open_sink;
  std::function<void(std::size_t received, std::size_t expected)> on_progress;
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers; // Names in lower case.
  std::string body;
  Url url; // Who answered, after any redirects.

  bool ok() const { return status >= 200 && status < 300; }
  std::string header(const std::string& name) const;
  // The server's clock when it answered.
  std::optional<Time> date() const;
  std::optional<Duration> retry_after() const;
};

class HttpConnection;

// Follows redirects and retries temporary failures. An answer of any status is returned; getting
// none is an Error. One thread at a time; the connection stays open between requests.
class HttpClient {
 public:
  HttpClient(HttpPeer peer, Progress& progress);
  ~HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  HttpResponse send(HttpRequest request);

 private:
  HttpResponse send_with_retries(HttpRequest& request);

  HttpPeer peer_;
  Progress& progress_;
  std::unique_ptr<HttpConnection> connection_;
};

// How long to wait after `failures` failed tries; nothing means give up. `jitter` is in [0, 1].
std::optional<Duration> retry_delay(int failures, std::optional<Duration> retry_after,
                                    double jitter);

std::string basic_authorization(const std::string& username, const std::string& password);

} // namespace io
