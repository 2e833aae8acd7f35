#pragma once

#include <memory>

#include "chartcache/net/http.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

struct HttpRepositoryOptions {
  bool offline = false;          // It then lists from its cached index.
  bool plain_http = false;       // For the registries that its index names.
  bool pass_credentials = false; // The password also goes to the hosts that its index names.
  bool has_saved_trust = false;  // Its certificate is accepted only by Helm's saved settings.
};

// A Helm repository at `peer.url`.
std::unique_ptr<Source> http_repository(io::HttpPeer peer, const CacheLayout& cache,
                                        HttpRepositoryOptions options, io::Progress& progress);

} // namespace chartcache
