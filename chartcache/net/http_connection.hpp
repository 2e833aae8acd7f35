#pragma once

#include <optional>
#include <string>

#include "chartcache/net/http.hpp"

namespace io {

// One libcurl handle. Each exchange is a single try at a single address.
class HttpConnection {
 public:
  struct Attempt {
    HttpResponse response;
    std::optional<Error> failure;
    bool transient = false;
  };

  HttpConnection();
  ~HttpConnection();
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;

  Attempt exchange(const HttpPeer& peer, const HttpRequest& request);

 private:
  void* curl_;
};

void* new_curl_handle();
std::string system_ca_bundle(const Environment& environment);

std::optional<Time> parse_http_date(const std::string& text);

} // namespace io
