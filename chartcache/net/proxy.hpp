#pragma once

#include <string>

#include "chartcache/base/environment.hpp"
#include "chartcache/net/url.hpp"

namespace io {

// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for `url`; empty for none.
// These are Go's rules and not curl's, so that Helm takes the same route: loopback is never
// proxied, and the upper-case names come first.
std::string proxy_for(const Url& url, const Environment& environment);

} // namespace io
