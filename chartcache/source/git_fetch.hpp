#pragma once

#include "chartcache/base/git.hpp"
#include "chartcache/net/http.hpp"

namespace chartcache {

// Where the remote's default branch is kept.
constexpr const char* remote_head = "refs/remotes/origin/HEAD";

// Brings every branch and tag of the remote at `peer.url` into a bare repository. The bytes travel
// by our own HTTP client, so proxies, certificates, credentials and deadlines work as they do for
// any repository. Answers are spooled in `staging`.
void fetch_remote(git_repository* repository, const io::HttpPeer& peer, const io::Path& staging,
                  io::Progress& progress);

} // namespace chartcache
