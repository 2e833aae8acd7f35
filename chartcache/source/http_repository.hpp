#pragma once

#include <memory>

#include "chartcache/io/http.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

// A Helm repository at `peer.url`. When `offline`, it lists from its cached index.
std::unique_ptr<Source> http_repository(io::HttpPeer peer, const CacheLayout& cache, bool offline,
                                        io::Progress& progress);

// The error for a server's answer that is not a success.
io::Error repository_error(const io::Url& url, const io::HttpResponse& response);

// Sends a request to a repository. If no answer comes, the error says what to check.
io::HttpResponse ask_repository(io::HttpClient& client, const io::HttpRequest& request);

} // namespace chartcache
