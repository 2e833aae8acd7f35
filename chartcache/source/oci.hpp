#pragma once

#include <memory>

#include "chartcache/net/http.hpp"
#include "chartcache/source/source.hpp"

namespace chartcache {

// An OCI registry. `peer.url` has the path that the charts are under, as for `helm push`.
std::unique_ptr<Source> oci_registry(io::HttpPeer peer, io::Progress& progress);

} // namespace chartcache
