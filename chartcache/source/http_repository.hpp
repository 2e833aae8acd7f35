#pragma once

#include <memory>

#include "chartcache/net/http.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

// A Helm repository at `peer.url`. When `offline`, it lists from its cached index.
std::unique_ptr<Source> http_repository(io::HttpPeer peer, const CacheLayout& cache, bool offline,
                                        io::Progress& progress);

} // namespace chartcache
