#pragma once

#include <string>

#include "chartcache/base/environment.hpp"
#include "chartcache/net/url.hpp"

namespace io {

// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for `url`; empty for none.
// These are Go's rules and not curl's, so that Helm takes the same route: loopback is never
// proxied, and the upper-case names come first.
std::string proxy_for(const Url& url, const Environment& environment);

struct CurlProxy {
  std::string address;
  long default_port = 0;
};

// What makes curl take a proxy's address as Go does: no port means the scheme's own, and a SOCKS
// proxy looks the name up itself.
CurlProxy as_go_reads(const std::string& proxy);

} // namespace io
