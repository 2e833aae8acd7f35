#pragma once

#include <memory>
#include <optional>
#include <string>

#include "chartcache/net/http.hpp"
#include "chartcache/source/source.hpp"

namespace chartcache {

// An OCI registry. `peer.url` has the path that the charts are under, as for `helm push`.
std::unique_ptr<Source> oci_registry(io::HttpPeer peer, io::Progress& progress);

// For a chart that the index of `repository` has in a registry. With neither a tag nor a digest in
// `chart`, the listing's version is the tag.
Download download_from_registry(const io::HttpPeer& repository, io::Url chart,
                                const IndexEntry& listing, io::Progress& progress);

// The HTTP address behind an oci:// address; nothing for any other.
std::optional<std::string> registry_address(const std::string& address, bool plain_http);

} // namespace chartcache
