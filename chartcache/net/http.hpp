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

struct HttpResponse;

struct HttpRequest {
  Url url;
  std::string method = "GET";
  Strings headers;
  std::string body;
  std::size_t size_limit = mebibytes(64);
  Duration time_limit = std::chrono::minutes(10);
  // How long the server may take to begin its answer, all tries together.
  std::optional<Duration> first_byte_timeout;
  std::optional<Duration> stall_timeout; // In place of the peer's.
  // Only so many requests of a lane are under way at once. The others wait, in their order.
  enum class Lane { usual, background, stream };
  Lane lane = Lane::usual;
  int tries_when_overloaded = 4; // After HTTP 429.
  bool accept_compression = false;
  bool follow_redirects = true;
  bool retry = true;
  // Goes on after a request to stop: for reporting and cleaning up.
  bool uninterruptible = false;
  // Called before each try, for where that try's 2xx body goes. Default: HttpResponse::body.
  std::function<Sink()> open_sink;
  std::function<void(const HttpResponse&)> on_head; // Of a 2xx answer, before its body.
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

// The outcome of one try. It has a response, a failure, or what a callback has thrown.
struct HttpAttempt {
  HttpResponse response;
  std::optional<Error> failure;
  bool transient = false;
  std::exception_ptr thrown;

  bool has_response() const { return !failure && !thrown; }
};

class HttpPool;

// Follows redirects and retries temporary failures. An answer of any status is returned; getting
// none is an Error. Connections stay open between requests.
class HttpClient {
 public:
  HttpClient(HttpPeer peer, Progress& progress);
  // With the connections of a pool that others use too.
  HttpClient(std::shared_ptr<const HttpPeer> peer, std::shared_ptr<HttpPool> pool,
             Progress& progress)
      : peer_(std::move(peer)), pool_(std::move(pool)), progress_(progress) {}

  HttpResponse send(HttpRequest request);

 private:
  HttpResponse send_with_retries(HttpRequest& request);

  std::shared_ptr<const HttpPeer> peer_;
  std::shared_ptr<HttpPool> pool_;
  Progress& progress_;
};

// How long to wait after `failures` failed tries; nothing means give up. `jitter` is in [0, 1].
std::optional<Duration> retry_delay(int failures, std::optional<Duration> retry_after,
                                    double jitter, int max_tries = 4);

std::string basic_authorization(const std::string& username, const std::string& password);

} // namespace io
